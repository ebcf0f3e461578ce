.PHONY: build dev test demo bench generate lint postgres

build:
	go build -o bin/ ./cmd/...

dev: postgres build
	bin/ice dev

test: postgres
	go test $(TESTFLAGS) ./...

demo: postgres build
	examples/helpdesk/demo.sh

bench: postgres build
	go run ./internal/bench $(BENCHFLAGS)

# generate needs buf; lint needs buf and golangci-lint. .ci/run names their versions.
generate:
	buf generate

lint:
	go vet ./...
	golangci-lint run --allow-parallel-runners
	buf lint
	buf format --diff --exit-code
	go mod tidy -diff
	scripts/check-generated.sh

postgres:
	@scripts/install-postgres.sh
