package cli

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const pageSize = 1000

type pagedRequest interface {
	proto.Message
	GetPageSize() int32
	GetPageToken() string
}

type pagedResponse interface {
	proto.Message
	GetNextPageToken() string
}

// All follows a list to its end, and returns the pages as one response.
func All[Request pagedRequest, Response pagedResponse](
	ctx context.Context, list func(context.Context, Request, ...grpc.CallOption) (Response, error), request Request,
) (Response, error) {
	var none Response
	request = proto.CloneOf(request)
	setField(request, "page_size", int32(pageSize))
	all, err := list(ctx, request)
	if err != nil {
		return none, err
	}
	for all.GetNextPageToken() != "" {
		if all.GetNextPageToken() == request.GetPageToken() {
			return none, errors.New("the server sent the same page twice")
		}
		setField(request, "page_token", all.GetNextPageToken())
		page, err := list(ctx, request)
		if err != nil {
			return none, err
		}
		setField(all, "next_page_token", "")
		proto.Merge(all, page)
	}
	return all, nil
}

func setField(message proto.Message, name protoreflect.Name, value any) {
	fields := message.ProtoReflect()
	fields.Set(fields.Descriptor().Fields().ByName(name), protoreflect.ValueOf(value))
}

// Map applies f to each item.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}
