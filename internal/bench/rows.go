package main

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"slices"

	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

// roundBytes bounds what one round of syncs writes to disk.
const roundBytes = 256 << 20

// allRows puts the reads first, so that their RSS is not that of the largest sync.
func allRows(listed, largest template) []row {
	return []row{
		{name: "check", sides: checkSides},
		{name: fmt.Sprintf("list %d live tools", liveTools), sides: listSides},
		{name: "MCP tools/call", sides: callSides},
		toolsListRow(listed),
		{name: "publish", sides: publishSides},
		diffRow(largest),
		syncRow(generate(1)),
		syncRow(generate(100)),
		syncRow(largest),
		waidRow(largest, true),
		waidRow(largest, false),
	}
}

func checkSides(_ context.Context, r *rig) ([]side, error) {
	check := r.checks("ICE", r.ice, func(member, tool int) icev1.Gate {
		if r.scale.live(member, tool) {
			return icev1.Gate_GATE_LIVE
		}
		return icev1.Gate_GATE_NOT_GRANTED
	})
	return []side{check, r.noopChecks()}, nil
}

func (r *rig) noopChecks() side {
	return r.checks("no-op gRPC", r.noop, func(int, int) icev1.Gate { return icev1.Gate_GATE_UNSPECIFIED })
}

func (r *rig) checks(name string, server *service, want func(member, tool int) icev1.Gate) side {
	client := icev1.NewAccessServiceClient(server.conn)
	return side{name: name, server: server.pid, next: func() (operation, error) {
		t, member, tool := r.anyTenant(), mathrand.IntN(r.scale.members), mathrand.IntN(r.scale.tools)
		request := &icev1.CheckRequest{App: t.app, Member: memberName(member), Tool: toolName(tool)}
		return func(ctx context.Context) error {
			answer, err := client.Check(as(ctx, t.session), request)
			return expect(err, answer.GetGate() == want(member, tool), answer)
		}, nil
	}}
}

func listSides(_ context.Context, r *rig) ([]side, error) {
	client, live := icev1.NewAccessServiceClient(r.ice.conn), make([][]string, r.scale.members)
	for member := range live {
		live[member] = r.scale.liveNames(member)
	}
	list := side{name: "ICE", server: r.ice.pid, next: func() (operation, error) {
		t, member := r.anyTenant(), mathrand.IntN(r.scale.members)
		request := &icev1.ListLiveToolsRequest{Member: memberName(member)}
		same := func(tool *icev1.LiveTool, name string) bool { return tool.GetApp() == t.app && tool.GetName() == name }
		return func(ctx context.Context) error {
			answer, err := client.ListLiveTools(as(ctx, t.session), request)
			return expect(err, slices.EqualFunc(answer.GetTools(), live[member], same), answer)
		}, nil
	}}
	return []side{list, r.noopChecks()}, nil
}

// publishSides spends one candidate on each operation, and syncs more between the rounds.
func publishSides(_ context.Context, r *rig) ([]side, error) {
	tools, unpublished := generate(1), make(chan string, r.scale.candidates)
	publish := side{name: "ICE", server: r.ice.pid}
	publish.stock = func(ctx context.Context) (int, error) {
		return cap(unpublished), inParallel(ctx, cap(unpublished)-len(unpublished), func(ctx context.Context, _ int) error {
			candidate, err := r.sync(ctx, r.anyTenant(), "published", tools.fresh())
			unpublished <- candidate.GetId()
			return err
		})
	}
	publish.next = func() (operation, error) {
		id := <-unpublished
		return func(ctx context.Context) error { return r.publish(ctx, id) }, nil
	}
	insert := side{name: "one-row insert", next: func() (operation, error) {
		t, id := r.anyTenant(), rand.Text()
		return func(ctx context.Context) error { return r.bare.insert(ctx, t.name, id) }, nil
	}}
	return []side{publish, insert}, nil
}

func syncRow(tools template) row {
	return row{name: "sync " + tools.String(), sides: func(_ context.Context, r *rig) ([]side, error) {
		content := tools.freshFile()
		stock := func(context.Context) (int, error) { return max(1, roundBytes/len(content)), nil }
		sync := side{name: "ICE", server: r.ice.pid, stock: stock, next: func() (operation, error) {
			t, fresh := r.anyTenant(), tools.fresh()
			return func(ctx context.Context) error {
				_, err := r.sync(ctx, t, "synced", fresh)
				return err
			}, nil
		}}
		put := side{name: "blob put + insert", stock: stock, next: func() (operation, error) {
			t, id := r.anyTenant(), rand.Text()
			return func(ctx context.Context) error { return r.bare.putAndInsert(ctx, t.name, id, content) }, nil
		}}
		return []side{sync, put}, nil
	}}
}

// sync fails unless it makes a new candidate with all the tools.
func (r *rig) sync(ctx context.Context, t *tenant, app string, tools []*icev1.CuratedTool) (*icev1.Candidate, error) {
	request := &icev1.SyncRequest{Name: app, Kind: icev1.AppKind_APP_KIND_APP, Url: r.app.url, Tools: tools}
	answer, err := icev1.NewCandidateServiceClient(r.ice.conn).Sync(as(ctx, t.session), request)
	return answer.GetCandidate(), expect(err, isSynced(answer, t.name+"/"+app, len(tools), true), answer)
}

func isSynced(answer *icev1.SyncResponse, app string, tools int, created bool) bool {
	candidate := answer.GetCandidate()
	return answer.GetCreated() == created && candidate.GetManifest().GetApp() == app && int(candidate.GetToolCount()) == tools
}

// publish fails unless it makes a new version of that candidate.
func (r *rig) publish(ctx context.Context, id string) error {
	answer, err := icev1.NewVersionServiceClient(r.ice.conn).Publish(as(ctx, r.publisher), &icev1.PublishRequest{CandidateId: id})
	return expect(err, answer.GetCreated() && answer.GetVersion().GetCandidateId() == id, answer)
}
