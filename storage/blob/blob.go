// Package blob stores catalogs as whole objects, in S3 or in a directory.
package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
)

const maxSize = 64 << 20

var (
	// ErrNotFound means that the store answered, and holds no such object.
	ErrNotFound = errors.New("no such object")

	errTooLarge = fmt.Errorf("the object is larger than %d MiB", maxSize>>20)
)

// Store holds objects by key. It is safe for concurrent use, and does not verify what it returns.
type Store interface {
	// Put is durable once it returns nil. It always writes, so it mends a damaged object, and
	// a reader sees the old bytes or the new, never a mix. After an error, either may be stored.
	Put(ctx context.Context, key string, data []byte) error
	// Get returns ErrNotFound for a missing object, and refuses one over 64 MiB without reading it.
	Get(ctx context.Context, key string) ([]byte, error)
	// Delete is durable once it returns nil. It leaves no earlier version. Deleting a missing object succeeds.
	Delete(ctx context.Context, key string) error
}

func checkPut(key string, data []byte) error {
	if len(data) > maxSize {
		return errTooLarge
	}
	return checkKey(key)
}

// readObject reads an object whose size the store has announced.
func readObject(r io.Reader, size int64) ([]byte, error) {
	switch {
	case size < 0:
		return nil, errors.New("the store did not state the object's size")
	case size > maxSize:
		return nil, errTooLarge
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	return data, nil
}
