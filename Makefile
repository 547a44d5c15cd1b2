DATA  ?= $(or $(VALENCE_DATA),../shared/data)
TOOLS ?= $(CURDIR)/.tools
CONDA ?= micromamba

GOLANGCI := $(TOOLS)/golangci-lint-v2.15.0
PYLINT   := $(TOOLS)/pylint
PEERS    := $(TOOLS)/peers

.PHONY: build test race lint generate check-generated bench bench-peers fixture

build: ## the commands, into bin/
	go build -o bin/ ./cmd/...

test:
	go test ./...

# word2vec's updates race on purpose, but in assembly, which the detector does not see.
race:
	go test -race . ./kernels/cpu ./internal/pipeline ./text/corpus ./train

lint: $(GOLANGCI) $(PYLINT)
	go vet ./...
	GOARCH=arm64 GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	go vet -C internal/simd/gen ./...
	$(GOLANGCI) run
	cd internal/simd/gen && $(GOLANGCI) run
	cd bench/peers && $(PYLINT)/bin/ruff check && $(PYLINT)/bin/ruff format --check && $(PYLINT)/bin/mypy .

generate: ## the assembly
	go generate ./...

check-generated: generate
	go mod tidy -diff
	git diff --exit-code -- 'internal/simd/*_amd64.*'

bench:
	go test ./bench -run '^$$' -bench . -benchmem

bench-peers: build $(PEERS) ## JOBS=training picks some
	$(PEERS)/bin/python bench/peers/compare.py --valence bin/valence --data $(DATA) $(JOBS)

fixture: $(PEERS) ## PyTorch's results, which the tests compare with
	$(PEERS)/bin/python bench/peers/fixture.py > train/testdata/pytorch.json

$(GOLANGCI):
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(lastword $(subst -, ,$@))
	mv $(TOOLS)/golangci-lint $@

$(PYLINT):
	$(CONDA) create -q -y -p $@ -c conda-forge python=3.12 ruff mypy

$(PEERS): bench/peers/environment.yml
	$(CONDA) env create -q -y -p $@ -f $<
	touch $@
