package server

import (
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
)

func TestGuardRefusesAnRPCWithoutPermission(t *testing.T) {
	g := &guard{server: grpc.NewServer()}
	grpc_health_v1.RegisterHealthServer(g, health.NewServer())
	if g.err == nil || !strings.Contains(g.err.Error(), "Health.Check has no permit option") {
		t.Errorf("got %v", g.err)
	}
}
