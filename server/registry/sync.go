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
	"github.com/ice-develop/ice/server/auth"
	"github.com/ice-develop/ice/server/lookup"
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
	newApp    bool
}

// Sync stores the blob and then the row. A crash between them leaves a blob that nothing refers to.
func (s Candidates) Sync(ctx context.Context, req *icev1.SyncRequest) (*icev1.SyncResponse, error) {
	c := auth.From(ctx)
	sub, err := submit(c, req)
	if err != nil {
		return nil, err
	}
	store := s.lookUpAndStore
	if s.looksNew(c, sub) {
		store = s.create
	}
	resp, err := store(ctx, c, sub)
	if errors.Is(err, postgres.ErrConflict) {
		// Candidates are never deleted, so a look explains what it met.
		resp, err = s.lookUpAndStore(ctx, c, sub)
	}
	if err == nil && sub.content != nil {
		resp.Findings = catalog.Foremost(sub.content.Findings)
	}
	return resp, err
}

func submit(c *auth.Caller, req *icev1.SyncRequest) (sub *submission, err error) {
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
	way, err := catalog.ParseAuth(req.Auth)
	if err != nil {
		return nil, refusal.BadRequest.Errorf("auth is not valid: %v", err)
	}
	sub = &submission{gitCommit: req.GitCommit, manifest: &icev1.Manifest{
		App: c.Tenant.Key + "/" + req.Name, Kind: req.Kind, Mode: c.Mode, Url: req.Url, Release: req.Release,
		CatalogDigest: req.CatalogDigest, Auth: string(way), Openapi: req.Openapi,
	}}
	if len(req.Tools) > 0 || req.CatalogDigest == "" {
		if sub.content, err = catalog.Validate(req.Tools); err != nil {
			return nil, err
		}
		if req.CatalogDigest != "" && req.CatalogDigest != sub.content.Digest {
			return nil, refusal.BadRequest.Errorf("catalog_digest is not that of the tools, which is %s", sub.content.Digest)
		}
		if err := sub.content.CheckOperations(catalog.TargetOf(sub.manifest)); err != nil {
			return nil, err
		}
		sub.manifest.CatalogDigest = sub.content.Digest
	}
	if err := catalog.CheckManifest(sub.manifest); err != nil {
		return nil, err
	}
	sub.id = catalog.CandidateID(sub.manifest)
	return sub, lookup.RefusePurged(c.View, sub.manifest)
}

// looksNew reports whether a sync can do without looking for precedents: the only one that it could have
// is the same candidate, which would lead to a conflict and leave no stray blob.
func (s Candidates) looksNew(c *auth.Caller, sub *submission) bool {
	kind, _ := s.kinds.GetIfPresent(sub.manifest.App)
	return sub.content != nil && kind == sub.manifest.Kind && sub.manifest.Release == "" && !c.Remembers(sub.id)
}

// lookUpAndStore refuses a submission that contradicts others, and stores it unless it is stored.
func (s Candidates) lookUpAndStore(ctx context.Context, c *auth.Caller, sub *submission) (*icev1.SyncResponse, error) {
	m := sub.manifest
	found, err := c.DB.Precedents(ctx, sub.id, m)
	if err != nil {
		return nil, err
	}
	switch sub.newApp = found.Kind == icev1.AppKind_APP_KIND_UNSPECIFIED; {
	case !sub.newApp && found.Kind != m.Kind:
		return nil, refusal.WrongKind.Errorf("%s is of kind %s: use `waid %[2]s sync`, or choose another name",
			m.App, icev1.Word(found.Kind)).AtTerminal(" with --app")
	case found.ReleasedAs != "" && found.ReleasedAs != sub.id:
		return nil, refusal.ReleaseTaken.Errorf("release %s of %s names other content (%s), and always will: choose a new label",
			m.Release, m.App, found.ReleasedAs).AtTerminal(" for --release")
	case found.Exists:
		return s.syncAgain(ctx, c, sub, found.NewestID)
	case sub.content == nil:
		return nil, catalogNeeded()
	}
	return s.create(ctx, c, sub)
}

func catalogNeeded() error {
	return refusal.CatalogNeeded.Errorf("this candidate is not stored: sync again with its tools")
}

// syncAgain answers with a stored candidate. If another was synced since, this one becomes the newest again.
func (s Candidates) syncAgain(ctx context.Context, c *auth.Caller, sub *submission, newestID string) (*icev1.SyncResponse, error) {
	stored, err := findCandidate(ctx, c, sub.id)
	if err != nil {
		return nil, err
	}
	if err := s.repair(ctx, c, sub); err != nil {
		return nil, err
	}
	resp := &icev1.SyncResponse{Candidate: stored}
	if newestID != sub.id {
		resp.Supersedes = newestID
		resp, err = auth.Commit(ctx, func(c *auth.Caller, change *postgres.Change) (*icev1.SyncResponse, error) {
			sub.record(c, change, stored.ToolCount, newestID)
			return resp, nil
		})
	}
	setDecidedState(c.View, stored)
	return resp, err
}

// repair reads the blob of a stored candidate rather than assume it, so that syncing again mends a damaged one.
func (s Candidates) repair(ctx context.Context, c *auth.Caller, sub *submission) error {
	if _, err := s.Catalogs.Read(ctx, sub.manifest); !refusal.CatalogDamaged.Is(err) {
		return err
	}
	if sub.content == nil {
		return catalogNeeded()
	}
	if err := s.Catalogs.Put(ctx, sub.manifest, sub.content); err != nil {
		return err
	}
	return s.undoIfPurged(ctx, c, sub.manifest)
}

func (s Candidates) create(ctx context.Context, c *auth.Caller, sub *submission) (*icev1.SyncResponse, error) {
	if err := s.Catalogs.Put(ctx, sub.manifest, sub.content); err != nil {
		return nil, err
	}
	candidate, err := sub.commit(ctx)
	if err != nil {
		// The commit fails if the catalog has a tombstone, so only a failed one needs this.
		return nil, cmp.Or(s.undoIfPurged(ctx, c, sub.manifest), err)
	}
	setDecidedState(c.View, candidate)
	c.Remember(candidate)
	s.kinds.Set(sub.manifest.App, sub.manifest.Kind)
	return &icev1.SyncResponse{Candidate: candidate, Created: true}, nil
}

// undoIfPurged looks for a tombstone after a put, and a purge deletes after it leaves one. So the two cannot race and leave the blob.
func (s Candidates) undoIfPurged(ctx context.Context, c *auth.Caller, m *icev1.Manifest) error {
	ctx = context.WithoutCancel(ctx)
	view, err := c.Renew(ctx)
	if err == nil && view.Purge(m) != nil {
		return cmp.Or(s.Catalogs.Delete(ctx, m), lookup.RefusePurged(view, m))
	}
	return err
}

func (sub *submission) commit(ctx context.Context) (*icev1.Candidate, error) {
	m := sub.manifest
	tools := make([]postgres.Tool, len(sub.content.Tools))
	for i, consent := range sub.content.Consents(catalog.TargetOf(m)) {
		tools[i] = postgres.Tool{Name: sub.content.Tools[i].Name, Role: sub.content.Tools[i].Role, Consent: consent}
	}
	high, notes := catalog.CountFindings(sub.content.Findings)
	severities := sub.content.Severities()
	return auth.Commit(ctx, func(c *auth.Caller, change *postgres.Change) (*icev1.Candidate, error) {
		candidate := &icev1.Candidate{
			Id: sub.id, Manifest: m, ToolCount: int32(len(tools)), CatalogSize: int64(len(sub.content.Blob)), GitCommit: sub.gitCommit,
			HighFindings: high, NoteFindings: notes, SyncedBy: c.Member.Name, SyncTime: timestamppb.New(c.Now),
		}
		change.Candidates = append(change.Candidates, &postgres.NewCandidate{Candidate: candidate, Tools: tools, Severities: severities, NewApp: sub.newApp})
		sub.record(c, change, candidate.ToolCount, "")
		return candidate, nil
	})
}

// record makes the candidate its app's newest. Only the event of one that was stored before names whose place it takes.
func (sub *submission) record(c *auth.Caller, change *postgres.Change, toolCount int32, supersedes string) {
	m := sub.manifest
	change.Newest = &postgres.NewestCandidate{Mode: m.Mode, App: m.App, ID: sub.id}
	change.Event = c.Event("candidate.sync", m.App, "candidate", sub.id, "catalog", m.CatalogDigest, "tool_count", strconv.Itoa(int(toolCount)),
		"auth", m.Auth, "release", m.Release, "git_commit", sub.gitCommit, "supersedes", supersedes)
}
