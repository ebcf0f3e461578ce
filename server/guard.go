package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/ice-develop/ice/internal/secret"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
	"github.com/ice-develop/ice/server/access"
	"github.com/ice-develop/ice/server/failure"
	"github.com/ice-develop/ice/server/identity"
)

// guard registers services so that each RPC first checks the permission that its proto declares.
// It wraps the handlers because an interceptor would run only after the request was read,
// and a stranger could then make the server buffer a large one.
type guard struct {
	server  grpc.ServiceRegistrar
	replica *access.Replica
	log     *slog.Logger
	// err collects the RPCs that cannot be guarded. The server must not start with any.
	err error
}

func (g *guard) RegisterService(service *grpc.ServiceDesc, implementation any) {
	guarded := *service
	guarded.Methods, guarded.Streams = nil, nil
	for _, stream := range service.Streams {
		g.err = errors.Join(g.err, fmt.Errorf("%s streams, and would have to authorize each message", stream.StreamName))
	}
	for _, method := range service.Methods {
		name := service.ServiceName + "." + method.MethodName
		permits := permitsOf(name)
		if len(permits) == 0 {
			g.err = errors.Join(g.err, fmt.Errorf("%s has no permit option", name))
			continue
		}
		guarded.Methods = append(guarded.Methods, grpc.MethodDesc{MethodName: method.MethodName, Handler: g.wrap(name, permits, method.Handler)})
	}
	g.server.RegisterService(&guarded, implementation)
}

func permitsOf(method string) []icev1.Permission {
	descriptor, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(method))
	if err != nil {
		return nil
	}
	return proto.GetExtension(descriptor.Options(), icev1.E_Permit).([]icev1.Permission)
}

func (g *guard) wrap(name string, permits []icev1.Permission, handler grpc.MethodHandler) grpc.MethodHandler {
	kind := icev1.KeyKind_KEY_KIND_SESSION
	if slices.Contains(permits, icev1.Permission_PERMISSION_API_KEY) {
		kind = icev1.KeyKind_KEY_KIND_API
	}
	return func(service any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (resp any, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil {
				resp, err = nil, failure.Explain(ctx, g.log, name, err)
			}
		}()
		authorization := strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ",")
		caller, err := identity.Authenticate(ctx, g.replica, secret.FromHeader(authorization), kind, permits)
		if err != nil {
			return nil, err
		}
		return handler(service, identity.WithCaller(ctx, caller), decode, nil)
	}
}
