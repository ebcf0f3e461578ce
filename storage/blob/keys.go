package blob

import (
	"fmt"
	"io/fs"
	"strings"
)

// probeKey is never written. Reading it shows whether the bucket and the credentials are right.
const probeKey = "probe"

// CatalogKey names a catalog: catalogs/<owner>/sha256-<hex>, for the digest "sha256:<hex>".
//
// The owner comes first, so that tenants share no object and knowing a digest reaches nothing.
// The colon is replaced because file systems and S3 tools treat it specially.
func CatalogKey(owner, digest string) string {
	return "catalogs/" + owner + "/" + strings.ReplaceAll(digest, ":", "-")
}

// checkKey accepts the keys that mean the same in every store: relative, clean and separated
// by slashes. Those that start with a dot are kept for a store's own files.
func checkKey(key string) error {
	if !fs.ValidPath(key) || strings.HasPrefix(key, ".") {
		return fmt.Errorf("%q is not a valid object key", key)
	}
	return nil
}
