// Package tail keeps the end of a program's output, for the error that reports its failure.
package tail

import "sync"

// A Buffer keeps the last Size bytes that were written to it. It is safe for concurrent use.
type Buffer struct {
	Size int

	mu   sync.Mutex
	kept []byte
}

func (b *Buffer) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kept = append(b.kept, text...)
	b.kept = b.kept[max(0, len(b.kept)-b.Size):]
	return len(text), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.kept)
}
