package cli

import (
	"net/url"
	"os"
	"os/exec"
	"runtime"

	"github.com/cli/browser"

	"github.com/ice-develop/ice/internal/names"
)

// hasBrowser reports whether a page can be opened in front of the person at this terminal.
func hasBrowser() bool {
	desktop := runtime.GOOS != "linux" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
	return os.Getenv("BROWSER") != "" || desktop && os.Getenv("SSH_CONNECTION") == ""
}

// OpenBrowser tries $BROWSER, or else the desktop's, and may wait until that ends. The caller shows the address too.
func OpenBrowser(address string) {
	if u, err := url.Parse(address); err != nil || !names.IsSecure(u) || !hasBrowser() {
		return
	}
	if chosen := os.Getenv("BROWSER"); chosen != "" {
		_ = exec.Command(chosen, address).Start() //nolint:noctx // the browser outlives the command
		return
	}
	browser.Stdout, browser.Stderr = nil, nil
	_ = browser.OpenURL(address)
}
