// Package egress makes the connections to addresses that users name.
package egress

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

// Loopback is what a server on a developer's machine allows.
var Loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}

var public = ssrf.New()

// Check refuses an address that is neither public nor in an allowed range.
func Check(address netip.Addr, allowed []netip.Prefix) error {
	address = address.Unmap()
	if slices.ContainsFunc(allowed, func(p netip.Prefix) bool { return p.Contains(address) }) {
		return nil
	}
	return public.SafeAddr(address)
}

// Transport applies Check to the address of each connection, after the name is resolved. It uses no proxy,
// which would hide that address. As a RoundTripper it follows no redirect.
func Transport(allowed []netip.Prefix) *http.Transport {
	dialer := &net.Dialer{Timeout: 10 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		address, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return Check(address.Addr(), allowed)
	}}
	// With a dialer of its own it speaks only HTTP/1.1, where Go repeats a POST only if none of it was written.
	return &http.Transport{
		DialContext: dialer.DialContext, TLSHandshakeTimeout: 10 * time.Second, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10,
		// Node closes idle connections after 5 s, and a call that meets the close could not be repeated.
		IdleConnTimeout: 4 * time.Second, MaxIdleConns: 1024, MaxIdleConnsPerHost: 256,
	}
}
