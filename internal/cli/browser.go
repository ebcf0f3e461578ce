package cli

import (
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/cli/browser"
)

// hasBrowser reports whether a page can be opened in front of the person at this terminal.
func hasBrowser() bool {
	desktop := runtime.GOOS != "linux" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
	return os.Getenv("BROWSER") != "" || desktop && os.Getenv("SSH_CONNECTION") == ""
}

// OpenBrowser tries $BROWSER, or else the desktop's. It waits for neither, so the caller prints the address too.
func OpenBrowser(address string) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		_ = exec.Command(chosen, address).Start() //nolint:noctx // the browser outlives the command
	case hasBrowser():
		go func() { _ = browser.OpenURL(address) }()
	}
}
