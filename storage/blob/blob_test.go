package blob_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/ice-develop/ice/storage/blob"
	"github.com/ice-develop/ice/storage/blob/blobtest"
)

var key = blob.CatalogKey("acme", "sha256:"+strings.Repeat("ab", 32))

var stores = map[string]func(testing.TB) blob.Store{
	"dir": func(t testing.TB) blob.Store { return openDir(t, t.TempDir()) },
	"s3":  func(t testing.TB) blob.Store { return openS3(t, blobtest.S3(t)) },
}

func TestCatalogKeysAreAStoredFormat(t *testing.T) {
	if got, want := blob.CatalogKey("acme", "sha256:00ff"), "catalogs/acme/sha256-00ff"; got != want {
		t.Errorf("key = %q, want %q", got, want)
	}
}

func TestContract(t *testing.T) {
	rules := map[string]func(*testing.T, blob.Store){
		"every put replaces the object": everyPutReplaces,
		"delete is idempotent":          deleteIsIdempotent,
		"readers never see a mix":       readersNeverSeeAMix,
		"bad input stores nothing":      badInputStoresNothing,
	}
	for kind, open := range stores {
		for name, rule := range rules {
			t.Run(kind+"/"+name, func(t *testing.T) { rule(t, open(t)) })
		}
	}
}

func everyPutReplaces(t *testing.T, store blob.Store) {
	for _, size := range []int{100, 100, 32 << 20, 0, 1} {
		data := random(size)
		require.NoError(t, store.Put(t.Context(), key, data))
		wantObject(t, store, key, data)
	}
}

func deleteIsIdempotent(t *testing.T, store blob.Store) {
	wantMissing(t, store, key)
	require.NoError(t, store.Delete(t.Context(), key))
	require.NoError(t, store.Put(t.Context(), key, []byte("gone")))
	require.NoError(t, store.Put(t.Context(), key+"0", []byte("kept")))
	for range 2 {
		require.NoError(t, store.Delete(t.Context(), key))
		wantMissing(t, store, key)
	}
	wantObject(t, store, key+"0", []byte("kept"))
}

func readersNeverSeeAMix(t *testing.T, store blob.Store) {
	const size = 256 << 10
	var callers errgroup.Group
	for filler := range byte(32) {
		callers.Go(func() error {
			if err := store.Put(t.Context(), key, bytes.Repeat([]byte{filler}, size)); err != nil {
				return err
			}
			got, err := store.Get(t.Context(), key)
			if err == nil && (len(got) != size || bytes.Count(got, got[:1]) != size) {
				return fmt.Errorf("read %d bytes that no one wrote", len(got))
			}
			return err
		})
	}
	require.NoError(t, callers.Wait())
}

func badInputStoresNothing(t *testing.T, store blob.Store) {
	for _, bad := range []string{"", ".", "..", "../out", "/absolute", "a/../b", "a//b", "a/", ".staging/a"} {
		_, err := store.Get(t.Context(), bad)
		wantError(t, err, "not a valid object key")
		wantError(t, store.Put(t.Context(), bad, nil), "not a valid object key")
		wantError(t, store.Delete(t.Context(), bad), "not a valid object key")
	}
	wantError(t, store.Put(t.Context(), key, make([]byte, 64<<20+1)), "larger than 64 MiB")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := store.Put(ended, key, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("Put with an ended context = %v", err)
	}
	wantMissing(t, store, key)
}

func BenchmarkStore(b *testing.B) {
	for kind, open := range stores {
		for _, size := range []int{2 << 10, 3 << 20} {
			store, data := open(b), random(size)
			b.Run(fmt.Sprintf("%s/put/%d", kind, size), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, store.Put(b.Context(), key, data))
				}
			})
			require.NoError(b, store.Put(b.Context(), key, data))
			b.Run(fmt.Sprintf("%s/get/%d", kind, size), func(b *testing.B) {
				for b.Loop() {
					wantObject(b, store, key, data)
				}
			})
		}
	}
}

func random(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

func wantObject(t testing.TB, store blob.Store, key string, want []byte) {
	t.Helper()
	got, err := store.Get(t.Context(), key)
	require.NoError(t, err)
	if !bytes.Equal(got, want) {
		t.Fatalf("read %d bytes that differ from the %d written", len(got), len(want))
	}
}

func wantMissing(t *testing.T, store blob.Store, key string) {
	t.Helper()
	if _, err := store.Get(t.Context(), key); !errors.Is(err, blob.ErrNotFound) {
		t.Errorf("Get = %v, want ErrNotFound", err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || errors.Is(err, blob.ErrNotFound) || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want one with %q", err, text)
	}
}
