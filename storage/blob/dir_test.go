package blob_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ice-develop/ice/storage/blob"
)

func openDir(t testing.TB, path string) *blob.Dir {
	t.Helper()
	store, err := blob.OpenDir(path)
	require.NoError(t, err)
	return store
}

func TestDirIsPrivateAndLasts(t *testing.T) {
	top := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(top, "blobs")
	require.NoError(t, openDir(t, path).Put(t.Context(), key, []byte("kept")))
	wantObject(t, openDir(t, path), key, []byte("kept"))
	require.NoError(t, filepath.Walk(top, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestDirKeepsOnlyStagedFilesThatMayBeInUse(t *testing.T) {
	path := t.TempDir()
	store := openDir(t, path)
	require.NoError(t, store.Put(t.Context(), "folder/object", nil))
	wantError(t, store.Put(t.Context(), "folder", nil), "rename")

	staging := filepath.Join(path, ".staging")
	for name, age := range map[string]time.Duration{"abandoned": 2 * time.Hour, "recent": 0} {
		require.NoError(t, os.WriteFile(filepath.Join(staging, name), nil, 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(staging, name), time.Time{}, time.Now().Add(-age)))
	}
	openDir(t, path)
	if left, err := os.ReadDir(staging); len(left) != 1 || left[0].Name() != "recent" {
		t.Errorf("staged files = %v, %v; want only the recent one", left, err)
	}
}

func TestDirFollowsNoLinkOutside(t *testing.T) {
	path, outside := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink(outside, filepath.Join(path, "link")))
	if err := openDir(t, path).Put(t.Context(), "link/object", nil); err == nil {
		t.Error("Put wrote through the link")
	}
}

func TestDirRefusesAHugeObject(t *testing.T) {
	path := t.TempDir()
	store := openDir(t, path)
	require.NoError(t, store.Put(t.Context(), key, nil))
	require.NoError(t, os.Truncate(filepath.Join(path, key), 1<<40))
	_, err := store.Get(t.Context(), key)
	wantError(t, err, "larger than 64 MiB")
}
