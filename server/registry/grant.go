package registry

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ice-develop/ice/internal/catalog/filter"
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/auth"
	"github.com/ice-develop/ice/server/catalogstore"
	"github.com/ice-develop/ice/server/live"
	"github.com/ice-develop/ice/server/lookup"
	"github.com/ice-develop/ice/server/requests"
	"github.com/ice-develop/ice/storage/postgres"
)

// Grants serves GrantService.
type Grants struct {
	icev1.UnimplementedGrantServiceServer
	Catalogs *catalogstore.Store
}

func (s Grants) Grant(ctx context.Context, req *icev1.GrantRequest) (*icev1.GrantResponse, error) {
	plan, err := s.grantPlanner(ctx, req)
	if err != nil {
		return nil, err
	}
	asShown := auth.AsShown(req.Precondition, func(c *auth.Caller) ([]string, error) {
		g, err := plan(c)
		if err != nil {
			return nil, err
		}
		return g.facts(c.Now), nil
	})
	return auth.Apply(ctx, auth.Options{DryRun: req.DryRun, Precondition: asShown}, func(c *auth.Caller, change *postgres.Change) (*icev1.GrantResponse, error) {
		g, err := plan(c)
		if err != nil {
			return nil, err
		}
		if err := requests.CheckAnswer(ctx, c, req, g.subject, g.tools); err != nil {
			return nil, err
		}
		g.installation.Approve(change, g.parts)
		change.Event = c.Event("tools.grant", names.Version(req.App, req.Version), append(g.conditionDetails(), "candidate", g.version.CandidateID,
			"subject", c.Tenant.SubjectName(g.subject), "subject_id", string(g.subject),
			"tools", strings.Join(g.tools.Names(), ","), "expires", auth.ExpiryText(g.expiry), "reason", strings.TrimSpace(req.Reason))...)
		resp, err := g.describe(ctx, c)
		if req.DryRun {
			resp.Precondition = auth.DigestOf(g.facts(c.Now))
		} else {
			resp.Grant = c.NextEvent()
		}
		return resp, err
	})
}

// A plannedGrant is what a request means in one view.
type plannedGrant struct {
	version      *postgres.Version
	installation *access.Installation
	subject      names.Subject
	tools        live.Tools
	expiry       time.Time
	// parts are the tools by their conditions and reasons.
	parts []live.Grant
}

// grantPlanner does the work that no view can change, so that the edit holds up no other.
func (s Grants) grantPlanner(ctx context.Context, req *icev1.GrantRequest) (func(*auth.Caller) (plannedGrant, error), error) {
	if countTrue(len(req.Tools) > 0, req.AllTools, req.Filter != nil) != 1 {
		return nil, refusal.BadRequest.Errorf("choose the tools in exactly one way: by name, by a filter, or all of them")
	}
	reason := strings.TrimSpace(req.Reason)
	if err := auth.CheckReason(reason); err != nil {
		return nil, err
	}
	c := auth.From(ctx)
	conditions, err := newConditionRequest(newInputSchemas(ctx, c, s.Catalogs, req.App, req.Version), req.Where, req.WhereSchema, req.NoCondition)
	if err != nil {
		return nil, err
	}
	named, err := s.namedOrMatching(ctx, req.App, req.Version, req.Tools, req.Filter)
	if err != nil {
		return nil, err
	}
	installation, _ := c.Installed(req.App)
	installed := &inputSchemas{}
	if installation != nil {
		installed = newInputSchemas(ctx, c, s.Catalogs, req.App, installation.Version)
	}
	plan := func(c *auth.Caller) (plannedGrant, error) {
		g, err := planGrant(ctx, c, req, named)
		if err != nil {
			return g, err
		}
		whole := live.Grant{Subject: g.subject, Terms: grantTerms(c, g.version, g.expiry), Forms: g.tools.Forms()}
		g.parts = g.installation.Holdings.Inherit(whole, func(tool string, terms *live.Terms) {
			if terms.Reason = cmp.Or(reason, terms.Reason); err == nil {
				terms.Condition, err = conditions.on(tool, terms.Condition)
			}
		})
		if err != nil {
			return g, err
		}
		return g, g.checkInstalled(ctx, c, installed)
	}
	// This reads the catalog, if it is needed. What is wrong now is for the edit to say, as it may be right by then.
	_, _ = plan(c)
	return plan, nil
}

func planGrant(ctx context.Context, c *auth.Caller, req *icev1.GrantRequest, named []string) (g plannedGrant, err error) {
	if g.version, err = usableVersion(c, req.App, req.Version); err != nil {
		return g, err
	}
	if g.installation, err = c.Installed(req.App); err != nil {
		return g, err
	}
	if g.subject, err = lookup.Subject(c, req.Subject); err != nil {
		return g, err
	}
	if g.tools, err = chooseTools(ctx, c, g.version, named); err != nil {
		return g, err
	}
	g.expiry, err = auth.Expiry(c.Now, req.Ttl)
	return g, err
}

func grantTerms(c *auth.Caller, version *postgres.Version, expiry time.Time) live.Terms {
	return live.Terms{Event: c.NextEvent(), By: c.Member.Name, Version: version.Number, Expiry: expiry}
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// namedOrMatching returns the names, or if there is a filter, those of the version's tools that match it. A version never changes,
// so these are the tools that a list with that filter showed. None matching is refused, as no names would mean all tools.
func (s Grants) namedOrMatching(ctx context.Context, app string, number int32, named []string, wanted *icev1.ToolFilter) ([]string, error) {
	if wanted == nil {
		return named, nil
	}
	c := auth.From(ctx)
	matcher, err := filter.New(wanted, nil, nil)
	if err != nil {
		return nil, err
	}
	version, err := describeVersion(ctx, c, app, number)
	if err != nil {
		return nil, err
	}
	content, err := lookup.Catalog(ctx, c, s.Catalogs, version.Manifest)
	if err != nil {
		return nil, err
	}
	profiles, err := profilesOf(ctx, c, version.CandidateId, content)
	if err != nil {
		return nil, err
	}
	var matching []string
	for _, profile := range profiles {
		if matcher.Match(filter.Tool{Profile: profile}) {
			matching = append(matching, profile.Name)
		}
	}
	if len(matching) == 0 {
		return nil, refusal.NotFound.Errorf("no tool of %s matches the filter", names.Version(app, number))
	}
	return matching, nil
}

// chooseTools finds the named tools of a version, or with no names all.
func chooseTools(ctx context.Context, c *auth.Caller, version *postgres.Version, wanted []string) (live.Tools, error) {
	tools, err := c.Tools(ctx, version.CandidateID)
	if err != nil || len(wanted) == 0 {
		return tools, err
	}
	chosen, unknown := lookup.Tools(tools, wanted)
	if len(unknown) > 0 {
		return nil, noTools(version.App, version.Number, unknown)
	}
	return chosen, nil
}

func noTools(app string, number int32, unknown []string) error {
	return refusal.NotFound.Errorf("%s has no tool %.1500q", names.Version(app, number), names.Some(unknown)).
		AtTerminal(": see `ice app show " + names.Version(app, number) + "`")
}
