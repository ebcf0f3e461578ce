.PHONY: build dev test test-faults test-interop demo bench fuzz generate api-baseline lint postgres

build:
	go build -o bin/ ./cmd/...

dev: postgres build
	bin/ice dev

test: postgres
	go test $(TESTFLAGS) ./...

# test runs these in a short form. Other operations and faults: make test-faults TESTFLAGS=-seed=2
test-faults: postgres
	go test ./internal/faults -count=1 -v -timeout=30m -full $(TESTFLAGS)

# test-interop needs Node 24, and installs its npm packages outside the checkout.
INTEROP_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ice-interop
test-interop: postgres
	mkdir -p "$(INTEROP_DIR)"
	cp internal/interop/testdata/package.json "$(INTEROP_DIR)"
	npm install --prefix "$(INTEROP_DIR)" --engine-strict --ignore-scripts --no-audit --no-fund
	ICE_TEST_INTEROP="$(abspath $(INTEROP_DIR))" go test -count=1 -v ./internal/interop

demo: postgres build
	examples/helpdesk/demo.sh

bench: postgres build
	go run ./internal/bench $(BENCHFLAGS)

FUZZTIME ?= 10m
fuzz: postgres
	scripts/fuzz.sh $(FUZZTIME)

# generate needs buf; lint needs buf and golangci-lint. .ci/run names their versions.
generate:
	buf generate

# lint refuses any change that breaks a client of this image. Refresh it at each release, and at no other time.
API_BASELINE = proto/baseline.binpb
api-baseline:
	buf build --exclude-source-info --output $(API_BASELINE)

lint:
	go vet ./...
	golangci-lint run --allow-parallel-runners
	buf lint
	buf breaking --against $(API_BASELINE)
	buf format --diff --exit-code
	go mod tidy -diff
	scripts/check-generated.sh

postgres:
	@scripts/install-postgres.sh
