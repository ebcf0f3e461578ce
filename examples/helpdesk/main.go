// Helpdesk is a small MCP server that runs behind ICE, and a model for apps of your own.
// identity.go verifies who calls, guard.go decides whether they may, and server.go joins them to the tools.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A deployment is what a token must say to be meant for this server.
type deployment struct {
	ice, url, app, mode string
}

func main() {
	var d deployment
	listen := flag.String("listen", "127.0.0.1:7430", "the `address` to listen on")
	flag.StringVar(&d.ice, "ice", "http://127.0.0.1:7421", "ICE's public `URL`")
	flag.StringVar(&d.url, "url", "", "this server's whole MCP `URL`, as synced (default http://ADDRESS/mcp)")
	flag.StringVar(&d.app, "app", "demo/helpdesk", "this app's `OWNER/NAME` in ICE")
	flag.StringVar(&d.mode, "mode", "development", "development, staging or production")
	unpack := flag.String("unpack", "", "write the files that waid syncs to this `directory`, and serve nothing")
	flag.Parse()
	if *unpack == "" {
		log.Fatal(serve(*listen, d))
	}
	if err := os.CopyFS(*unpack, project); err != nil {
		log.Fatal(err)
	}
}

func serve(address string, d deployment) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	if d.url == "" {
		d.url = "http://" + listener.Addr().String() + "/mcp"
	}
	handler, err := newHandler(d)
	if err != nil {
		return err
	}
	fmt.Println("MCP", d.url)
	return (&http.Server{Handler: handler, ReadTimeout: 30 * time.Second}).Serve(listener)
}

func newHandler(d deployment) (http.Handler, error) {
	if d.mode != "development" && d.mode != "staging" && d.mode != "production" {
		return nil, fmt.Errorf("the mode is %q: use development, staging or production", d.mode)
	}
	server, err := newServer()
	if err != nil {
		return nil, err
	}
	endpoint := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true,
		// Every request needs a token, and the Host check would refuse a TLS proxy on the same machine.
		DisableLocalhostProtection: true,
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", auth.RequireBearerToken(newVerifier(d), nil)(endpoint))
	return mux, nil
}
