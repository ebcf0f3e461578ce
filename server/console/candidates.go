package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func candidatesPage(v *visit) (view, error) {
	list, err := v.api.ListCandidates(v.ctx, &icev1.ListCandidatesRequest{
		App: v.Query("app"), Queued: v.Query("all") == "", PageSize: rowsPerPage, PageToken: v.Query("after"),
	})
	return view{name: "candidates", Title: "Candidates", Section: "candidates", Data: data{"List": list}, refused: err}, nil
}

func (v *visit) candidate() (*icev1.Candidate, toolSource, error) {
	resp, err := v.api.GetCandidate(v.ctx, &icev1.GetCandidateRequest{Id: v.r.PathValue("id")})
	id := resp.GetCandidate().GetId()
	return resp.GetCandidate(), toolSource{id, func(filter *icev1.ListCandidateToolsRequest) (toolList, error) {
		filter.Id = id
		return v.api.ListCandidateTools(v.ctx, filter)
	}}, err
}

func candidatePage(v *visit) (view, error) {
	candidate, tools, err := v.candidate()
	if err != nil {
		return view{}, err
	}
	shown := view{name: "candidate", Title: candidate.Manifest.App, Section: "candidates", Data: data{"Candidate": candidate}}
	if candidate.PurgeReason != "" {
		return shown, nil
	}
	// The API chooses the version to compare with.
	base, err := v.api.Diff(v.ctx, &icev1.DiffRequest{To: candidate.Id, PageSize: 1})
	if err != nil {
		return view{}, err
	}
	return shown, v.browse(shown.Data, base.From, tools)
}

func publishPage(v *visit) (view, error) {
	candidate, tools, err := v.candidate()
	if err != nil {
		return view{}, err
	}
	plan, err := v.usualPlan(candidate)
	if err != nil {
		return view{}, err
	}
	owner, _ := names.SplitApp(candidate.Manifest.App)
	audience := plan.Version.GetAudience()
	tenants := slices.DeleteFunc(audience.GetTenants(), func(tenant string) bool { return tenant == owner })
	shown := data{"Candidate": candidate, "Owner": owner, "Audience": reach(audience.GetAll(), tenants), "Tenants": strings.Join(tenants, ", ")}
	if v.Posted() {
		shown["Audience"], shown["Tenants"] = v.Sent("audience"), v.Sent("tenants")
		if asked, err := v.sendPublish(true); err == nil {
			plan = asked
		}
	}
	if shown["Plan"] = plan; plan.HighFindings > 0 {
		shown["Flagged"], err = tools.tools(&icev1.ListCandidateToolsRequest{Severity: icev1.Severity_SEVERITY_HIGH, PageSize: toolsPerPage})
	}
	return view{name: "publish", Title: "Publish " + candidate.Manifest.App, Section: "candidates", Data: shown}, err
}

// usualPlan has the last version's audience, if there is one. The form spells it out, so that what is sent is what was seen.
func (v *visit) usualPlan(candidate *icev1.Candidate) (*icev1.PublishResponse, error) {
	request := &icev1.PublishRequest{CandidateId: candidate.Id, ToPrevious: candidate.Version == 0, DryRun: true}
	plan, err := v.api.Publish(v.ctx, request)
	if refusal.BadRequest.Is(err) {
		request.ToPrevious = false
		return v.api.Publish(v.ctx, request)
	}
	return plan, err
}

func reach(all bool, tenants []string) string {
	switch {
	case all:
		return "all"
	case len(tenants) > 0:
		return "named"
	default:
		return "owner"
	}
}

func (v *visit) sendPublish(dryRun bool) (*icev1.PublishResponse, error) {
	audience := &icev1.Audience{All: v.Sent("audience") == "all"}
	if v.Sent("audience") == "named" {
		if audience.Tenants = v.sentList("tenants"); len(audience.Tenants) == 0 {
			return nil, refusal.BadRequest.Errorf("name at least one tenant, or choose another audience")
		}
	}
	return v.api.Publish(v.ctx, &icev1.PublishRequest{
		CandidateId: v.Sent("candidate"), Audience: audience, Notes: v.Sent("notes"), AcceptFindings: v.Sent("accept") != "", DryRun: dryRun,
	})
}

func publish(v *visit) (outcome, error) {
	preview := v.Sent("preview") != ""
	resp, err := v.sendPublish(preview)
	if err != nil || preview {
		return outcome{stay: true}, err
	}
	app, notice := resp.Version.Manifest.App, "%s was published already, and its audience is unchanged."
	if resp.Created {
		notice = "Published %s. Nothing is live until a tenant installs it and grants its tools."
	} else if resp.Widened {
		notice = "Widened the audience of %s."
	}
	return outcome{notice: fmt.Sprintf(notice, names.Version(app, resp.Version.Number)), next: appURL(app)}, nil
}
