GOLANGCI_LINT_VERSION := 2.15.0

.DEFAULT_GOAL := help
.PHONY: help run build nogui cuda cuda-nogui test soak test-cuda gpu-check gpu-rehearsal test-peers test-install lint bench package record screenshots clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s  %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Build the editor and open it; ARGS=graph.json opens that file
	@scripts/system-packages run
	bin/gradwire $(ARGS)

build: ## Build bin/gradwire
	@scripts/system-packages build
	go build -o bin/gradwire .

nogui: ## Build bin/gradwire-nogui: the commands alone, in pure Go
	CGO_ENABLED=0 go build -tags nogui -o bin/gradwire-nogui .

cuda: ## Build bin/gradwire with the CUDA back end; it also starts where there is no GPU
	@scripts/system-packages build
	scripts/with-cuda go build -tags cuda -o bin/gradwire .

cuda-nogui: ## Build bin/gradwire-nogui with the CUDA back end
	@scripts/system-packages cuda
	scripts/with-cuda go build -tags cuda,nogui -o bin/gradwire-nogui .

test: ## Run every test, including those that drive the window under Xvfb
	@scripts/system-packages test
	go test -timeout 2h ./...

soak: ## Send the window ten minutes of random input under the race detector; ARGS="-seed 7 -soak 1m" changes that
	@scripts/system-packages test
	go test -race -count 1 -timeout 0 -v -run RandomInputFromAUser ./app -soak 10m $(ARGS)

test-cuda: ## Test the CUDA back end with no GPU: on a stand-in driver, and then through the real NVRTC
	@scripts/system-packages cuda
	@# The first test leaves the sources that it used for the second.
	rm -f .cache/standin-*/kernels/*.cu
	scripts/with-cuda scripts/with-standin go test -count 1 -tags cuda ./exec/cuda
	scripts/with-cuda scripts/with-standin go test -count 1 -tags cuda ./exec/cuda/internal/driver

gpu-check: ## Build bin/gpu-check, whose check.py tests and times the CUDA back end on a machine with a GPU and PyTorch
	@scripts/system-packages cuda
	rm -rf bin/gpu-check
	mkdir -p bin/gpu-check/cases
	scripts/with-cuda go build -tags cuda,nogui -ldflags -s -o bin/gpu-check/ . ./bench/gpu/trainstep
	scripts/with-cuda go test -c -tags cuda -ldflags -s -o bin/gpu-check/ ./exec/cuda
	cp testdata/cases/*.jsonl bin/gpu-check/cases
	cp bench/gpu/check.py bin/gpu-check
	@du -sh bin/gpu-check

gpu-rehearsal: gpu-check ## Run that check on the stand-in, with tiny models
	scripts/with-cuda scripts/with-standin scripts/peers-python bin/gpu-check/check.py --rehearse --logs bin/gpu-check-logs

test-peers: nogui ## Check ONNX import and export against ONNX Runtime and PyTorch; ARGS="--only light" runs a part
	scripts/peers-python bench/peers/main.py bin/gradwire-nogui $(ARGS)
	GRADWIRE=$(CURDIR)/bin/gradwire-nogui scripts/peers-python python/test_capture.py

test-install: ## Install the last commit from a clone, remove that, and use the program; ARGS=--package tries the package too
	@scripts/system-packages test
	scripts/test-install $(ARGS)

lint: ## Check with gofmt, go vet, golangci-lint, ruff and mypy, and that go.mod is tidy
	@scripts/system-packages build
	@scripts/check-format
	go mod tidy -diff
	go mod tidy -C exec/cpu/internal/gen -diff
	scripts/check-python
	go vet ./...
	go vet -C exec/cpu/internal/gen ./...
	scripts/golangci-lint $(GOLANGCI_LINT_VERSION) run
	cd exec/cpu/internal/gen && $(CURDIR)/scripts/golangci-lint $(GOLANGCI_LINT_VERSION) run
	scripts/with-cuda scripts/golangci-lint $(GOLANGCI_LINT_VERSION) run --build-tags cuda ./exec/cuda/...

bench: ## Time the engine beside ONNX Runtime and PyTorch, and then run the Go benchmarks one package at a time
	@scripts/system-packages build
	scripts/bench-peers
	go test -p 1 -run '^$$' -bench . ./...

package: ## Build the Linux desktop package, the Windows program and the headless programs into bin/dist
	scripts/package $(ARGS)

record: ## Add new exported names, flags and ops to api/, and write the generated references again
	go test . -run GoAPI -record
	go test ./cli -run 'Promises|Reference' -record -update

screenshots: ## Keep a picture of each stage of the window's tests in bin/screenshots, and renew the manual's
	@scripts/system-packages test
	GRADWIRE_SCREENSHOTS=$(CURDIR)/bin/screenshots go test -count 1 -run FromA ./app
	cp bin/screenshots/9-profile.png docs/images/editor.png
	for picture in bin/screenshots/docs-*.png; do cp "$$picture" "docs/images/$${picture##*/docs-}"; done

clean: ## Remove what was built
	rm -rf bin .tools
