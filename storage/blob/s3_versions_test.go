package blob_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/require"

	"github.com/ice-develop/ice/storage/blob/blobtest"
)

func answers(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestS3DeleteSucceedsOnlyIfNoVersionCanRemain(t *testing.T) {
	const askForS3Form = "X-Amz-Interop-List-Objects-Format"
	var (
		denied         = answers(http.StatusForbidden, `<Error><Code>AccessDenied</Code></Error>`)
		notImplemented = answers(http.StatusNotImplemented, `<Error><Code>NotImplemented</Code></Error>`)
		// Google Cloud Storage's own form is that of a plain listing, which the client cannot read.
		unreadable = answers(http.StatusOK, `<ListBucketResult><Name>bucket</Name><Marker></Marker><IsTruncated>false</IsTruncated></ListBucketResult>`)
		suspended  = answers(http.StatusOK, `<VersioningConfiguration><Status>Suspended</Status></VersioningConfiguration>`)
	)
	for name, c := range map[string]struct {
		versioned bool
		// Each that is set answers in place of the bucket.
		listing, versioning, deleteVersion http.HandlerFunc
		// likeGCS gives an unreadable listing, unless it is asked for S3's form.
		likeGCS, fails bool
	}{
		"versioned":                          {versioned: true},
		"versioned, its setting hidden":      {versioned: true, versioning: denied},
		"GCS":                                {likeGCS: true},
		"GCS, versioned":                     {likeGCS: true, versioned: true},
		"listing unreadable":                 {listing: unreadable},
		"listing unreadable, versioned":      {listing: unreadable, versioned: true, fails: true},
		"versions' IDs ignored":              {deleteVersion: answers(http.StatusNoContent, ""), versioned: true, fails: true},
		"listing denied":                     {listing: denied},
		"listing denied, versioned":          {listing: denied, versioned: true, fails: true},
		"listing denied, versioned once":     {listing: denied, versioning: suspended, fails: true},
		"listing denied, the setting hidden": {listing: denied, versioning: denied, fails: true},
		"a service without versions":         {listing: notImplemented, versioning: notImplemented},
		"no listing, yet versioned":          {listing: notImplemented, versioned: true, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, bucket := t.Context(), gofakes3.New(s3mem.New()).Server()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch query := r.URL.Query(); {
				case query.Has("versions") && c.likeGCS && r.Header.Get(askForS3Form) != "enabled":
					unreadable(w, r)
				case query.Has("versionId") && c.deleteVersion != nil:
					c.deleteVersion(w, r)
				case query.Has("versions") && c.listing != nil:
					c.listing(w, r)
				case query.Has("versioning") && r.Method == http.MethodGet && c.versioning != nil:
					c.versioning(w, r)
				default:
					bucket.ServeHTTP(w, r)
				}
			}))
			defer server.Close()
			config := at(server)
			require.NoError(t, blobtest.NewBucket(ctx, config))
			client, err := config.Client()
			require.NoError(t, err)
			if c.versioned {
				require.NoError(t, client.EnableVersioning(ctx, config.Bucket))
			}
			store := openS3(t, config)
			require.NoError(t, store.Put(ctx, key, []byte("first")))
			require.NoError(t, store.Put(ctx, key, []byte("second")))

			err = store.Delete(ctx, key)
			wantMissing(t, store, key)
			if c.fails {
				require.ErrorContains(t, err, "earlier versions may remain")
				return
			}
			require.NoError(t, err)
			if c.versioned {
				options := minio.ListObjectsOptions{WithVersions: true, Recursive: true}
				options.Set(askForS3Form, "enabled")
				for version := range client.ListObjectsIter(ctx, config.Bucket, options) {
					t.Errorf("a version remains: %+v", version)
				}
			}
		})
	}
}

// With ICE_TEST_S3_ENDPOINT, this is on a real service.
func TestS3DeleteEmptiesAVersionedBucket(t *testing.T) {
	ctx, config := t.Context(), blobtest.S3(t)
	client, err := config.Client()
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, client.EnableVersioning(ctx, config.Bucket))
	store := openS3(t, config)
	require.NoError(t, store.Put(ctx, key, []byte("first")))
	require.NoError(t, store.Put(ctx, key, []byte("second")))

	require.NoError(t, store.Delete(ctx, key))
	for version := range client.ListObjectsIter(ctx, config.Bucket, minio.ListObjectsOptions{Prefix: key, WithVersions: true, Recursive: true}) {
		t.Errorf("a version remains: %+v", version)
	}
}
