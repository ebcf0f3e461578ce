package egress

import (
	"errors"
	"net/http"
	"net/netip"
	"time"

	"github.com/ice-develop/ice/internal/names"
)

const maxDocument = 1 << 20

// Client fetches small documents under the address guard: over https or from loopback, within ten seconds, with no redirect.
func Client(allowed []netip.Prefix) *http.Client {
	return &http.Client{
		Transport: bounded{Transport(allowed)}, Timeout: 10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type bounded struct{ *http.Transport }

func (b bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	if !names.IsSecure(r.URL) {
		return nil, errors.New("the URL must be https")
	}
	response, err := b.Transport.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxDocument)
	}
	return response, err
}
