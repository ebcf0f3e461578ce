package guard

import (
	"context"
	"net/netip"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"
	"google.golang.org/grpc/peer"

	"github.com/ice-develop/ice/internal/refusal"
	"github.com/ice-develop/ice/internal/secret"
	"github.com/ice-develop/ice/server/identity"
)

const (
	failureBurst    = 10
	failureInterval = 6 * time.Second
)

// logins counts failures by network, and by network and key. Once a key's are spent it is not tried at all. Once a
// network's are, its failures get no other answer, but its good keys still work: many people share a proxy's address.
type logins struct {
	failures *otter.Cache[source, *rate.Limiter]
}

type source struct {
	network netip.Prefix
	keyID   string
}

func newLogins() *logins {
	return &logins{otter.Must(&otter.Options[source, *rate.Limiter]{MaximumSize: 50_000})}
}

func (l *logins) limit(ctx context.Context, token string, try func() (*identity.Caller, error)) (*identity.Caller, error) {
	tooMany := refusal.RateLimited.Errorf("too many failed logins: check the key, and try again in a minute")
	_, id, _ := secret.Parse(token)
	network := source{network: networkOf(ctx)}
	key := source{network.network, strings.Clone(id[:min(len(id), 32)]) + " "}
	if bucket, ok := l.failures.GetIfPresent(key); ok && bucket.Tokens() < 1 {
		return nil, tooMany
	}
	caller, err := try()
	if refusal.BadCredential.Is(err) {
		if keyLeft, networkLeft := l.spend(key), l.spend(network); !keyLeft || !networkLeft {
			return nil, tooMany
		}
	}
	return caller, err
}

func (l *logins) spend(s source) bool {
	bucket, _ := l.failures.ComputeIfAbsent(s, func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Every(failureInterval), failureBurst), false
	})
	return bucket.Allow()
}

// networkOf is an IPv4 address, or an IPv6 /64, since one machine has all of that.
func networkOf(ctx context.Context) netip.Prefix {
	from, ok := peer.FromContext(ctx)
	if !ok {
		return netip.Prefix{}
	}
	address, _ := netip.ParseAddrPort(from.Addr.String())
	network, _ := address.Addr().Unmap().Prefix(min(address.Addr().Unmap().BitLen(), 64))
	return network
}
