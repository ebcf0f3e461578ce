package blob

import "time"

func (s *S3) SetPatience(patience time.Duration) { s.patience = patience }
