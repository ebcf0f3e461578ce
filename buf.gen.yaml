version: v2
plugins:
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-grpc-gateway]
    out: proto
    opt: [paths=source_relative, generate_unbound_methods=true]
  - local: [go, tool, -modfile=tools/go.mod, protoc-gen-openapiv2]
    out: proto/ice/v1
    strategy: all
    opt: [generate_unbound_methods=true, allow_merge=true, merge_file_name=ice, openapi_configuration=proto/openapi.yaml]
