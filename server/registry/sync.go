package registry

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/identity"
	"github.com/ice-develop/ice/storage/postgres"
)

var gitCommit = regexp.MustCompile(`^([0-9a-f]{7,64}(-dirty)?)?$`)

// A submission is a sync that has passed every check that needs no storage.
type submission struct {
	id       string
	manifest *icev1.Manifest
	// content is nil if the request named only a digest.
	content   *catalog.Catalog
	gitCommit string
}

// Sync stores the blob and then the row. A crash between them leaves a blob that nothing refers to.
func (s Candidates) Sync(ctx context.Context, req *icev1.SyncRequest) (*icev1.SyncResponse, error) {
	c := identity.From(ctx)
	sub, err := submit(c, req)
	if err != nil {
		return nil, err
	}
	resp, err := s.store(ctx, c, sub)
	if errors.Is(err, postgres.ErrConflict) {
		// A concurrent sync won. Candidates are never deleted, so a second look explains it.
		resp, err = s.store(ctx, c, sub)
	}
	if err == nil && sub.content != nil {
		resp.Findings = catalog.Foremost(sub.content.Findings)
	}
	return resp, err
}

func submit(c *identity.Caller, req *icev1.SyncRequest) (sub *submission, err error) {
	if req.Mode != icev1.Mode_MODE_UNSPECIFIED && req.Mode != c.Mode {
		return nil, refusal.WrongMode.Errorf("this session's mode is %s, not %q: leave the mode out, or login to the matching env",
			icev1.Word(c.Mode), icev1.Word(req.Mode))
	}
	if err := names.CheckKey("app name", req.Name); err != nil {
		return nil, err
	}
	if !gitCommit.MatchString(req.GitCommit) {
		return nil, refusal.BadRequest.Errorf("git_commit must be 7 to 64 hex digits, optionally followed by -dirty")
	}
	sub = &submission{gitCommit: req.GitCommit, manifest: &icev1.Manifest{
		App: c.Tenant.Key + "/" + req.Name, Kind: req.Kind, Mode: c.Mode, Url: req.Url, Release: req.Release,
		CatalogDigest: req.CatalogDigest,
	}}
	if len(req.Tools) > 0 || req.CatalogDigest == "" {
		if sub.content, err = catalog.Validate(req.Tools); err != nil {
			return nil, err
		}
		if req.CatalogDigest != "" && req.CatalogDigest != sub.content.Digest {
			return nil, refusal.BadRequest.Errorf("catalog_digest is not that of the tools, which is %s", sub.content.Digest)
		}
		sub.manifest.CatalogDigest = sub.content.Digest
	}
	if err := catalog.CheckManifest(sub.manifest); err != nil {
		return nil, err
	}
	sub.id = catalog.CandidateID(sub.manifest)
	return sub, refusePurged(c.View, sub.manifest)
}

func (s Candidates) store(ctx context.Context, c *identity.Caller, sub *submission) (*icev1.SyncResponse, error) {
	same, err := sub.precedent(ctx, c)
	if err != nil {
		return nil, err
	}
	if same != nil {
		// Read the blob rather than assume it, so that syncing again repairs a damaged one.
		if _, err := s.Catalogs.Read(ctx, sub.manifest); !refusal.CatalogDamaged.Is(err) {
			return &icev1.SyncResponse{Candidate: same}, err
		}
	}
	if sub.content == nil {
		return nil, refusal.CatalogNeeded.Errorf("this candidate is not stored: sync again with its tools")
	}
	if err := s.put(ctx, c, sub); err != nil || same != nil {
		return &icev1.SyncResponse{Candidate: same}, err
	}
	candidate, err := sub.commit(ctx, c)
	if err == nil {
		c.Remember(candidate)
	}
	return &icev1.SyncResponse{Candidate: candidate, Created: true}, err
}

// put looks for a tombstone after it writes, and a purge deletes after it leaves one. So the two cannot race and leave the blob.
func (s Candidates) put(ctx context.Context, c *identity.Caller, sub *submission) error {
	if err := s.Catalogs.Put(ctx, sub.manifest, sub.content); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	view, err := c.Renew(ctx)
	if err == nil && view.Purge(sub.manifest) != nil {
		return cmp.Or(s.Catalogs.Delete(ctx, sub.manifest), refusePurged(view, sub.manifest))
	}
	return err
}

// precedent returns the stored candidate with this ID, if any, and refuses a submission that contradicts others.
func (sub *submission) precedent(ctx context.Context, c *identity.Caller) (*icev1.Candidate, error) {
	m := sub.manifest
	found, err := c.DB.Precedents(ctx, sub.id, m)
	switch {
	case err != nil:
		return nil, err
	case found.Kind != icev1.AppKind_APP_KIND_UNSPECIFIED && found.Kind != m.Kind:
		return nil, refusal.WrongKind.Errorf("%s is of kind %s: use `waid %[2]s sync`, or choose another name with --app",
			m.App, icev1.Word(found.Kind))
	case found.ReleasedAs != "" && found.ReleasedAs != sub.id:
		return nil, refusal.ReleaseTaken.Errorf("release %s of %s names other content (%s), and always will: choose a new --release",
			m.Release, m.App, found.ReleasedAs)
	case found.Exists:
		return findCandidate(ctx, c, sub.id)
	}
	return nil, nil
}

func (sub *submission) commit(ctx context.Context, c *identity.Caller) (*icev1.Candidate, error) {
	m := sub.manifest
	tools := make([]postgres.Tool, len(sub.content.Tools))
	for i, consent := range sub.content.Consents(m.Url) {
		tools[i] = postgres.Tool{Name: sub.content.Tools[i].Name, Role: sub.content.Tools[i].Role, Consent: consent}
	}
	candidate := &icev1.Candidate{
		Id: sub.id, Manifest: m, ToolCount: int32(len(tools)), CatalogSize: int64(len(sub.content.Blob)), GitCommit: sub.gitCommit,
	}
	candidate.HighFindings, candidate.NoteFindings = catalog.CountFindings(sub.content.Findings)
	return candidate, c.Change(ctx, func(c *identity.Caller, change *postgres.Change) (*icev1.AuditEvent, error) {
		candidate.SyncedBy, candidate.SyncTime = c.Member.Name, timestamppb.New(c.Now)
		change.AddCandidate(candidate, tools)
		return c.Event("candidate.sync", m.App, "candidate", sub.id, "catalog", m.CatalogDigest,
			"tool_count", strconv.Itoa(len(tools)), "release", m.Release, "git_commit", sub.gitCommit), nil
	})
}
