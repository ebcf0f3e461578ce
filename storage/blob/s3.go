package blob

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

// An operation, with its retries, gets defaultPatience plus the time its bytes take at slowestRate.
const (
	defaultPatience = 6 * time.Second
	slowestRate     = 512 << 10 // bytes a second
)

var errTooSlow = errors.New("S3 did not answer in time")

// S3 is a Store in a bucket of any S3-compatible service.
type S3 struct {
	client   *S3Client
	bucket   string
	prefix   string
	patience time.Duration
	writing  sync.Map // key -> a channel that is closed when its Put ends
}

// OpenS3 fails when S3 says that the configuration is wrong. When S3 gives no answer it only
// logs a warning, because deciding access needs no blob.
func OpenS3(ctx context.Context, config S3Config) (*S3, error) {
	client, err := config.Client()
	if err != nil {
		return nil, err
	}
	s := &S3{client: client, bucket: config.Bucket, prefix: config.keyPrefix(), patience: defaultPatience}
	if err := s.probe(ctx, config); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *S3) probe(ctx context.Context, config S3Config) error {
	_, err := s.Get(ctx, probeKey)
	switch {
	case err == nil || errors.Is(err, ErrNotFound):
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errNoCredentials):
		return fmt.Errorf("cannot use the S3 bucket %q: give an access key and a secret key (%w)", config.Bucket, err)
	case errorCode(err) == minio.NoSuchBucket:
		return fmt.Errorf("the S3 bucket %q does not exist at %s: create it first", config.Bucket, config.Endpoint)
	case isMisconfigured(err):
		return fmt.Errorf("cannot use the S3 bucket %q at %s: check the endpoint, the region and the keys, "+
			"which need s3:GetObject, s3:PutObject, s3:DeleteObject and s3:ListBucket (%w)", config.Bucket, config.Endpoint, err)
	default:
		slog.WarnContext(ctx, "S3 is unreachable; catalogs cannot be stored or read until it answers", "error", err)
	}
	return nil
}

// Close ends the connections that the store keeps for reuse.
func (s *S3) Close() { s.client.Close() }

// Put implements Store, in a single request whose checksums S3 verifies.
func (s *S3) Put(ctx context.Context, key string, data []byte) error {
	if err := checkPut(key, data); err != nil {
		return err
	}
	size := int64(len(data))
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeFor(size), errTooSlow)
	defer cancel()
	done, err := s.takeTurn(ctx, key)
	if err != nil {
		return describe(ctx, "writing", key, err)
	}
	defer done()
	// Buckets with object lock insist on the MD5. DisableContentSha256 only turns off chunked
	// signing: the signature covers the SHA-256 given here.
	md5Sum, sha256Sum := md5.Sum(data), sha256.Sum256(data)
	_, err = s.client.PutObject(ctx, s.bucket, s.object(key), bytes.NewReader(data), size,
		base64.StdEncoding.EncodeToString(md5Sum[:]), hex.EncodeToString(sha256Sum[:]),
		minio.PutObjectOptions{DisableContentSha256: true})
	return describe(ctx, "writing", key, err)
}

// Get implements Store.
func (s *S3) Get(ctx context.Context, key string) ([]byte, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(s.patience, func() { cancel(errTooSlow) })
	defer deadline.Stop()

	body, info, _, err := s.client.GetObject(ctx, s.bucket, s.object(key), minio.GetObjectOptions{})
	if errorCode(err) == minio.NoSuchKey {
		err = ErrNotFound
	}
	if err != nil {
		return nil, describe(ctx, "reading", key, err)
	}
	defer body.Close()
	deadline.Reset(s.timeFor(info.Size))
	data, err := readObject(body, info.Size)
	return data, describe(ctx, "reading", key, err)
}

// Delete implements Store.
func (s *S3) Delete(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.patience, errTooSlow)
	defer cancel()
	err := errors.Join(s.remove(ctx, key, ""), s.removeVersions(ctx, key))
	return describe(ctx, "deleting", key, cmp.Or(err, ctx.Err()))
}

// removeVersions deletes the bytes that a bucket with versioning keeps behind a marker.
func (s *S3) removeVersions(ctx context.Context, key string) error {
	versions, err := s.versions(ctx, key)
	if err != nil {
		return s.checkUnversioned(ctx, err)
	}
	if len(versions) == 0 {
		return nil
	}
	for _, version := range versions {
		err = errors.Join(err, s.remove(ctx, key, version))
	}
	// A service that lists versions, but ignores their IDs in a delete, would answer as if they were gone.
	left, listErr := s.versions(ctx, key)
	if slices.ContainsFunc(left, func(version string) bool { return slices.Contains(versions, version) }) {
		return errors.Join(err, errors.New("earlier versions may remain: the bucket still lists them"))
	}
	return errors.Join(err, listErr)
}

func (s *S3) versions(ctx context.Context, key string) (ids []string, _ error) {
	options := minio.ListObjectsOptions{Prefix: s.object(key), WithVersions: true, Recursive: true}
	// Google Cloud Storage lists versions in a form of its own, unless it is asked for that of S3.
	options.Set("X-Amz-Interop-List-Objects-Format", "enabled")
	for version := range s.client.ListObjectsIter(ctx, s.bucket, options) {
		if version.Err != nil {
			return nil, version.Err
		}
		if version.Key == s.object(key) {
			ids = append(ids, version.VersionID)
		}
	}
	return ids, nil
}

// checkUnversioned excuses a failed listing of versions if the bucket cannot hold any.
func (s *S3) checkUnversioned(ctx context.Context, listErr error) error {
	versioning, err := s.client.GetBucketVersioning(ctx, s.bucket)
	switch {
	case err == nil && versioning.Status == "":
		// It was never turned on. A bucket where it is suspended still has its old versions.
		return nil
	case err == nil:
		return fmt.Errorf("earlier versions may remain: the bucket's versioning is %s, and listing them failed: %w", versioning.Status, listErr)
	case errorCode(listErr) == minio.NotImplemented:
		// The service has no versioning.
		return nil
	default:
		return fmt.Errorf("earlier versions may remain: listing them failed (%w), and so did reading the bucket's versioning (%w)", listErr, err)
	}
}

func (s *S3) remove(ctx context.Context, key, version string) error {
	err := s.client.RemoveObject(ctx, s.bucket, s.object(key), minio.RemoveObjectOptions{VersionID: version})
	if errorCode(err) == minio.NoSuchKey {
		return nil
	}
	return err
}

// takeTurn lets one Put of a key run at a time. Services lock the key themselves,
// and SeaweedFS makes each loser sleep for seconds.
func (s *S3) takeTurn(ctx context.Context, key string) (done func(), err error) {
	mine := make(chan struct{})
	for {
		current, taken := s.writing.LoadOrStore(key, mine)
		if !taken {
			return func() { s.writing.Delete(key); close(mine) }, nil
		}
		select {
		case <-current.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *S3) object(key string) string { return path.Join(s.prefix, key) }

func (s *S3) timeFor(size int64) time.Duration {
	return s.patience + time.Duration(size/slowestRate)*time.Second
}

// describe keeps this package's own deadline from looking like the caller's cancellation.
func describe(ctx context.Context, action, key string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("%s %s in S3: %w", action, key, err)
}

func errorCode(err error) string {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.Code
}

// isMisconfigured reports whether waiting cannot mend err.
func isMisconfigured(err error) bool {
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		status := response.StatusCode
		return status < http.StatusInternalServerError && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch)
}
