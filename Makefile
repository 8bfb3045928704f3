# Go, gcc and make are enough for build, report and test.
GO ?= go
VERSION ?= $(shell git describe --always --dirty 2>/dev/null)
BINARY := bin/accelbench

.PHONY: build report test lint race fuzz asan check-full kernels drivers reference dist clean

build:
	$(GO) build -ldflags '-X github.com/accelbench/accelbench/internal/version.stamped=$(VERSION)' -o $(BINARY) ./cmd/accelbench

# Exit status 1 means that a driver misbehaved, which is worth drawing too.
report: build
	@dir=results/report-$$(date -u +%Y%m%d-%H%M%S); \
	$(BINARY) run $(RUN_FLAGS) -o $$dir/runs; [ $$? -le 1 ] && $(BINARY) report $$dir/runs -o $$dir >/dev/null

# Packages take turns, since many tests need host and device to have a CPU each.
test:
	@scripts/go-test -p 1 ./...

# CI has time only for the packages that do most of the concurrent work, and check-full covers all.
# The detector would sleep for a second as each of hundreds of workers exits.
RACE_PACKAGES ?= ./internal/measure ./internal/worker ./internal/program ./report/record ./report
race:
	@GORACE=atexit_sleep_ms=0 scripts/go-test -p 1 -timeout 60m -race $(RACE_PACKAGES)

lint:
	@unformatted=$$(gofmt -l $$($(GO) list -f '{{.Dir}}' ./... | sort -u | grep -vx "$$PWD") *.go); \
	[ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	CGO_CFLAGS='-O2 -g -Werror' $(GO) vet ./...
	$(GO) tool staticcheck ./...

asan:
	@scripts/go-test -p 1 -asan ./backends/host ./bench ./bench/alloc ./bench/atomic ./bench/ipc -run 'Conformance|TestHost|TestROCm|TestRules|TestEdge'

fuzz:
	scripts/fuzz

kernels:
	$(GO) run ./kernels/kernelgen/embed
	$(GO) run ./kernels/generate

drivers:
	scripts/install-drivers

reference: build drivers
	scripts/make-reference

dist:
	VERSION=$(VERSION) scripts/dist

# Every driver version, Slurm, emulation and the installs: too slow for CI.
check-full: drivers
	scripts/install-debian full
	ACCELBENCH_FULL=1 ACCELBENCH_REQUIRE_DRIVERS=1 scripts/go-test -p 1 -timeout 60m ./...
	$(GO) test -run '^$$' -bench CrowdedRegression -benchtime 1x ./backends/reproducer
	$(MAKE) race asan fuzz RACE_PACKAGES=./...
	scripts/check-arm64
	scripts/check-install

clean:
	rm -rf bin dist
