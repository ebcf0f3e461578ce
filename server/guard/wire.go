package guard

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/ice-develop/ice/internal/catalog"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

const (
	// Above the largest catalog, so that one just past its limit is refused by name.
	maxSync    = catalog.MaxCatalogSize + 8<<20
	maxRequest = 4 << 20
	maxOpen    = 4 << 10
	// Larger requests share roomBytes of memory, and wait for it.
	largeRequest  = 256 << 10
	roomBytes     = 48 << 20
	uploadTimeout = 2 * time.Minute
)

func (m *method) maxSize() int {
	switch {
	case m.isOpen():
		return maxOpen
	case m.name == icev1.CandidateService_Sync_FullMethodName:
		return maxSync
	default:
		return maxRequest
	}
}

// makeRoom refuses a request that is too large, and makes a large one wait. The room is held until ctx ends.
func (g *Guard) makeRoom(ctx context.Context, m *method, size int) error {
	if size > m.maxSize() {
		return tooLarge(m.maxSize())
	}
	if size <= largeRequest {
		return nil
	}
	err := g.room.Acquire(ctx, int64(size))
	if err == nil {
		context.AfterFunc(ctx, func() { g.room.Release(int64(size)) })
	}
	return err
}

func tooLarge(limit int) error {
	return refusal.TooLarge.Errorf("the request is larger than the limit of %d KiB; a catalog's own is %d MiB", limit>>10, catalog.MaxCatalogSize>>20)
}

func (g *Guard) fromWire(m *method) grpc.MethodHandler {
	return func(_ any, ctx context.Context, _ func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		return g.serve(ctx, m, func(into any) error {
			return receive(ctx, into, func(size int) error { return g.makeRoom(ctx, m, size) })
		})
	}
}

// frames is the side of gRPC's stream that tells a message's size before its bytes. RecvMsg has one limit for all methods.
type frames interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
}

func receive(ctx context.Context, into any, admit func(size int) error) error {
	stream, ok := grpc.ServerTransportStreamFromContext(ctx).(frames)
	if !ok {
		return errors.New("this version of gRPC does not let the guard read its frames")
	}
	var prefix [5]byte
	if err := stream.ReadMessageHeader(prefix[:]); err != nil {
		return err
	}
	if prefix[0] != 0 {
		return status.Error(codes.Unimplemented, "ICE takes no compressed requests")
	}
	size := int(binary.BigEndian.Uint32(prefix[1:]))
	if err := admit(size); err != nil {
		return err
	}
	data, err := readFrame(stream, size)
	defer data.Free()
	if err = cmp.Or(err, encoding.GetCodecV2("proto").Unmarshal(data, into)); err != nil {
		return refusal.BadRequest.Errorf("the request cannot be read: %v", err)
	}
	return nil
}

// readFrame gives up on a large message that stalls, so that it frees its room. Ending the RPC ends the read.
func readFrame(stream frames, size int) (mem.BufferSlice, error) {
	if size <= largeRequest {
		return stream.Read(size)
	}
	var data mem.BufferSlice
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = stream.Read(size)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-time.After(uploadTimeout):
		return nil, errors.New("it took too long to arrive")
	}
}

// Open registers services that need no credential, and takes only small requests for them.
type Open struct{ *grpc.Server }

// RegisterService implements grpc.ServiceRegistrar.
func (o Open) RegisterService(service *grpc.ServiceDesc, implementation any) {
	open := *service
	open.Methods, open.Streams = nil, nil
	for _, desc := range service.Methods {
		handler := desc.Handler
		desc.Handler = func(service any, ctx context.Context, _ func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			return handler(service, ctx, func(into any) error { return receive(ctx, into, small) }, nil)
		}
		open.Methods = append(open.Methods, desc)
	}
	for _, desc := range service.Streams {
		handler := desc.Handler
		desc.Handler = func(service any, stream grpc.ServerStream) error { return handler(service, openStream{stream}) }
		open.Streams = append(open.Streams, desc)
	}
	o.Server.RegisterService(&open, implementation)
}

type openStream struct{ grpc.ServerStream }

func (s openStream) RecvMsg(into any) error { return receive(s.Context(), into, small) }

func small(size int) error {
	if size > maxOpen {
		return tooLarge(maxOpen)
	}
	return nil
}
