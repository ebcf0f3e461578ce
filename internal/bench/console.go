package main

import (
	"bytes"
	"context"
	"net/http"
)

// consoleRows time whole pages, each beside the RPC that lists what it shows.
func consoleRows() []row {
	tenantPage := func(name string, path func(*tenant) string, want string, beside list) row {
		return consoleRow(name, want, beside, func(r *rig) (string, string) {
			t := r.anyTenant()
			return t.session, path(t)
		})
	}
	fixed := func(path string) func(*tenant) string { return func(*tenant) string { return path } }
	return []row{
		consoleRow("candidates", "/console/candidates/sha256:", lists[0], func(r *rig) (string, string) { return r.publisher, "candidates?all=1" }),
		tenantPage("members", fixed("members"), "/console/member?name=", lists[1]),
		tenantPage("tools by subjects", func(t *tenant) string { return "apps/" + t.app + "/access" }, `class="tag good">live<`, lists[2]),
		tenantPage("audit log", fixed("audit"), "<dt>hash</dt>", lists[3]),
	}
}

func consoleRow(name, want string, beside list, choose func(*rig) (session, path string)) row {
	return row{name: "console, " + name, alone: true, cost: medianLatency, sides: func(ctx context.Context, r *rig) ([]side, error) {
		if err := r.seedCandidates(ctx); err != nil {
			return nil, err
		}
		page := side{name: "ICE", server: r.ice.pid, next: func() (operation, error) {
			session, path := choose(r)
			return func(ctx context.Context) error {
				request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.ice.url+"/console/"+path, nil)
				if err != nil {
					return err
				}
				request.AddCookie(&http.Cookie{Name: "ice_session", Value: session})
				return exchange(request, func(html []byte) bool { return bytes.Contains(html, []byte(want)) })
			}, nil
		}}
		rpc, err := r.pages(ctx, beside.rpc, beside, 0, min(fullPage/2, beside.length(r.scale)))
		return []side{page, rpc.as(floor, 0)}, err
	}}
}
