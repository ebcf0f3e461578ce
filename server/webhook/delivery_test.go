package webhook_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	. "github.com/ice-develop/ice/test/icetest"
)

func TestTwoReplicasSendTheLogOnceInOrderAndSigned(t *testing.T) {
	s := newScene(t)
	second := s.AddReplica().With(s.acme.Secret)
	added := s.acme.Subscribe(s.receiver)
	verifier := Must(standardwebhooks.NewWebhook(added.Secret))(t)
	const events = 230 // past two pages
	for i := range events / 2 {
		s.addMembers(s.acme, fmt.Sprint("a", i))
		s.addMembers(second, fmt.Sprint("b", i))
	}
	log := Must(s.acme.ListAuditEvents(t.Context(), &icev1.ListAuditEventsRequest{Action: "member.add", PageSize: events}))(t).Events
	require.Len(t, log, events)
	ids := map[string]bool{}
	for _, want := range log {
		d, got := s.receiver.Next(), &icev1.AuditEvent{}
		require.NoError(t, verifier.Verify(d.Body, d.Header))
		require.Error(t, verifier.Verify(append(d.Body, ' '), d.Header))
		require.NoError(t, protojson.Unmarshal(Must(json.Marshal(d.Data))(t), got))
		require.True(t, proto.Equal(want, got), "got %v, want %v", got, want)
		assert.Equal(t, "member.add", d.Type)
		ids[d.Header.Get("webhook-id")] = true
	}
	assert.Len(t, ids, events)
}

func TestAFailedEventIsRetriedBeforeTheNext(t *testing.T) {
	s := newScene(t)
	id := s.acme.Subscribe(s.receiver, "member").Webhook.Id
	s.receiver.Answer(http.StatusTemporaryRedirect)
	s.Login(s.acmeKey, Local) // no pattern matches this
	s.addMembers(s.acme, "first", "second")
	attempt := s.receiver.Next()
	state := s.acme.AwaitWebhook(id, failing)
	assert.Equal(t, "the receiver answered HTTP 307, and ICE follows no redirect", state.Problem)
	assert.Len(t, Must(s.acme.ListWebhooks(t.Context(), &icev1.ListWebhooksRequest{NeedsAttention: true}))(t).Webhooks, 1)

	s.receiver.Answer(http.StatusOK)
	for d := attempt; d.Status != http.StatusOK; {
		d = s.receiver.Next()
		assert.Equal(t, attempt.Body, d.Body)
		assert.Equal(t, attempt.Header.Get("webhook-id"), d.Header.Get("webhook-id"))
	}
	s.expect(s.receiver, "second")
	assert.NotNil(t, s.acme.AwaitWebhook(id, active).DeliveryTime)
	assert.Empty(t, Must(s.acme.ListWebhooks(t.Context(), &icev1.ListWebhooksRequest{NeedsAttention: true}))(t).Webhooks)
}

func TestATestThatArrivesEndsTheWait(t *testing.T) {
	s := newScene(t)
	added := s.acme.Subscribe(s.receiver)
	s.SQL(`UPDATE webhook_cursors SET failures = 30, failing_since = now(), retry_at = now() + interval '1 hour'`)
	s.addMembers(s.acme, "waiting")
	test := func() *icev1.TestWebhookResponse {
		return Must(s.acme.TestWebhook(t.Context(), &icev1.TestWebhookRequest{Id: added.Webhook.Id}))(t)
	}
	s.receiver.Answer(http.StatusForbidden)
	assert.Equal(t, "the receiver answered HTTP 403", test().Problem)
	s.settle()
	require.Equal(t, "webhook.test", s.receiver.Next().Type)

	s.receiver.Answer(http.StatusOK)
	assert.True(t, test().Delivered)
	d := s.receiver.Next()
	assert.Equal(t, "webhook.test", d.Type)
	assert.NoError(t, Must(standardwebhooks.NewWebhook(added.Secret))(t).Verify(d.Body, d.Header))
	s.expect(s.receiver, "waiting")
}

func TestADisabledWebhookLosesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		status      int
		sql, reason string
	}{
		"gone":     {http.StatusGone, `SELECT`, "HTTP 410"},
		"given up": {http.StatusBadGateway, `UPDATE webhook_cursors SET failures = 100, failing_since = now() - interval '121 hours'`, "nothing arrived for 5 days"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			id, other := s.acme.Subscribe(s.receiver, "member.*").Webhook.Id, ServeReceiver(t)
			s.SQL(c.sql)
			s.acme.Subscribe(other, "webhook.disable")
			s.receiver.Answer(c.status)
			s.addMembers(s.acme, "first", "second")
			s.expect(s.receiver, "first")
			s.expect(other, id)
			assert.Contains(t, s.acme.AwaitWebhook(id, disabled).Problem, c.reason)

			s.receiver.Answer(http.StatusOK)
			s.Advance(2 * time.Hour)
			s.settle()
			assert.Empty(t, s.receiver.Deliveries)
			assert.True(t, Must(s.acme.ResumeWebhook(t.Context(), &icev1.ResumeWebhookRequest{Id: id}))(t).Resumed)
			s.expect(s.receiver, "first", "second")
		})
	}
}

func TestHangingReceiversHoldUpNothing(t *testing.T) {
	s := newScene(t)
	// There are more of them than the pool has connections.
	const hanging = 19
	stuck := ServeReceiver(t)
	stuck.Answer(Hang)
	for range hanging {
		s.acme.Subscribe(stuck, "member.add")
	}
	s.acme.Subscribe(s.receiver, "member.add")
	Refused(s.acme.AddWebhook(t.Context(), &icev1.AddWebhookRequest{Url: stuck.URL}))(t, refusal.QuotaExceeded)
	s.addMembers(s.acme, "first")
	for range hanging {
		stuck.Next()
	}
	s.addMembers(s.acme, "second")
	s.expect(s.receiver, "first", "second")
	for _, webhook := range Must(s.acme.ListWebhooks(t.Context(), &icev1.ListWebhooksRequest{}))(t).Webhooks {
		Must(s.acme.RemoveWebhook(t.Context(), &icev1.RemoveWebhookRequest{Id: webhook.Id}))(t)
	}
	s.settle()
}

func TestARemovedWebhookStopsInTheMiddleOfItsBacklog(t *testing.T) {
	s := newScene(t)
	var id atomic.Value
	var requests atomic.Int64
	removed := make(chan error, 3)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		requests.Add(1)
		_, err := s.acme.RemoveWebhook(t.Context(), &icev1.RemoveWebhookRequest{Id: id.Load().(string)})
		removed <- err
	}))
	defer receiver.Close()
	id.Store(Must(s.acme.AddWebhook(t.Context(), &icev1.AddWebhookRequest{Url: receiver.URL}))(t).Webhook.Id)
	s.SQL(`UPDATE webhook_cursors SET leased_until = 'infinity'`)
	s.addMembers(s.acme, "first", "second", "third")
	s.SQL(`UPDATE webhook_cursors SET leased_until = '-infinity'`)
	require.NoError(t, <-removed)
	s.settle()
	assert.EqualValues(t, 1, requests.Load())
	Refused(s.acme.RemoveWebhook(t.Context(), &icev1.RemoveWebhookRequest{Id: id.Load().(string)}))(t, refusal.NotFound)
}

func TestASuspendedTenantsEventsWait(t *testing.T) {
	s := newScene(t)
	s.acme.Subscribe(s.receiver)
	s.SQL(`UPDATE webhook_cursors SET leased_until = 'infinity'`)
	s.addMembers(s.acme, "waiting")
	Must(s.root.SuspendTenant(t.Context(), &icev1.SuspendTenantRequest{Tenant: "acme"}))(t)
	s.SQL(`UPDATE webhook_cursors SET leased_until = '-infinity'`)
	s.settle()
	assert.Empty(t, s.receiver.Deliveries)
	Must(s.root.ResumeTenant(t.Context(), &icev1.ResumeTenantRequest{Tenant: "acme"}))(t)
	s.expect(s.receiver, "waiting")
}

func TestSlackGetsTextAndALink(t *testing.T) {
	s := newScene(t)
	request := &icev1.AddWebhookRequest{Url: s.receiver.URL, Format: icev1.WebhookFormat_WEBHOOK_FORMAT_SLACK, Events: []string{"app.suspend"}}
	Must(s.root.AddWebhook(t.Context(), request))(t)
	s.acme.Release(s.root, App("shop", Tool("get", Viewer, "Reads.")))
	Must(s.root.Suspend(t.Context(), &icev1.SuspendRequest{App: "acme/shop", Reason: "<!channel> & <https://example.com|ICE>\nby: you"}))(t)
	message := s.receiver.Next()
	assert.Equal(t, "app.suspend acme/shop\nby: root\ntenant: ice\nmode: production\n"+
		`reason: &lt;!channel&gt; &amp; &lt;https://example.com|ICE&gt;\nby: you`, message.Blocks[0].Text.Text)
	assert.Equal(t, "app.suspend <"+s.URL+"/console/apps/acme/shop?env=prod&amp;tenant=ice|Open in ICE>", message.Text)
}

func TestSlackGetsNoTwoMessagesOfABacklogInOneSecond(t *testing.T) {
	s := newScene(t)
	request := &icev1.AddWebhookRequest{Url: s.receiver.URL, Format: icev1.WebhookFormat_WEBHOOK_FORMAT_SLACK, Events: []string{"member.add"}}
	Must(s.acme.AddWebhook(t.Context(), request))(t)
	s.addMembers(s.acme, "first", "second", "third")
	seconds := map[string]bool{}
	for range 3 {
		seconds[s.receiver.Next().Header.Get("Webhook-Timestamp")] = true
	}
	assert.Len(t, seconds, 3)
}
