package names

import (
	"net/netip"
	"net/url"
	"strings"
)

// IsLoopback reports whether a host, without port or brackets, surely names this machine.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// IsSecure reports whether a secret may travel to the URL: it is https, or http to this machine.
func IsSecure(u *url.URL) bool {
	return u.Hostname() != "" && (u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Hostname()))
}
