GOLANGCI_LINT_VERSION := 2.15.0

.DEFAULT_GOAL := help
.PHONY: help run build nogui test test-peers lint bench screenshots clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-11s  %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Build the editor and open it; ARGS=graph.json opens that file
	@scripts/system-packages run
	bin/gradwire $(ARGS)

build: ## Build bin/gradwire
	@scripts/system-packages build
	go build -o bin/gradwire .

nogui: ## Build bin/gradwire-nogui: the commands alone, in pure Go
	CGO_ENABLED=0 go build -tags nogui -o bin/gradwire-nogui .

test: ## Run every test, including those that drive the window under Xvfb
	@scripts/system-packages test
	go test ./...

test-peers: nogui ## Check ONNX import and export against ONNX Runtime and PyTorch; ARGS="--only light" runs a part
	scripts/peers-python bench/peers/main.py bin/gradwire-nogui $(ARGS)

lint: ## Check with gofmt, go vet, golangci-lint, ruff and mypy
	@scripts/system-packages build
	@scripts/check-format
	scripts/check-python
	go vet ./...
	scripts/golangci-lint $(GOLANGCI_LINT_VERSION) run

bench: ## Run the benchmarks, one package at a time so that none disturbs another
	@scripts/system-packages build
	go test -p 1 -run '^$$' -bench . ./...

screenshots: ## Keep a picture of each stage of the window's tests in bin/screenshots, and renew the README's
	@scripts/system-packages test
	GRADWIRE_SCREENSHOTS=$(CURDIR)/bin/screenshots go test -count 1 -run 'FromAnEmptyCanvas|FromASelection' ./app
	cp bin/screenshots/9-profile.png docs/images/editor.png

clean: ## Remove what was built
	rm -rf bin .tools
