DATA  ?= $(or $(VALENCE_DATA),../shared/data)
TOOLS ?= $(CURDIR)/.tools
CONDA ?= micromamba

GOLANGCI := $(TOOLS)/golangci-lint-v2.15.0
PYLINT   := $(TOOLS)/pylint
PEERS    := $(TOOLS)/peers
# CUDA 12.0 writes ISA 8.0, which every driver for CUDA 12 loads. The later one checks it.
NVCC     := $(TOOLS)/cuda-12.0
TOOLKIT  := $(TOOLS)/cuda-12.9

PTX       ?= kernels/cuda/ptx
NVCCFLAGS ?=

.PHONY: build dist test race lint generate ptx check-generated check-cuda check-neon gpu-check bench bench-peers tagger builtin fixture

build: ## the commands, into bin/
	go build -o bin/ ./cmd/...

SYSTEMS := $(foreach os,linux darwin windows,$(os)-amd64 $(os)-arm64)

dist: $(SYSTEMS:%=dist-%) ## release archives, into dist/

dist-%:
	mkdir -p dist/valence-$*
	CGO_ENABLED=0 GOOS=$(firstword $(subst -, ,$*)) GOARCH=$(lastword $(subst -, ,$*)) go build -buildvcs=auto -trimpath -ldflags=-s -o dist/valence-$*/ ./cmd/valence
	cp -r README.md CHANGELOG.md LICENSE docs examples dist/valence-$*/
	cd dist && $(if $(findstring windows,$*),rm -f valence-$*.zip && zip -qr valence-$*.zip,tar czf valence-$*.tar.gz) valence-$* && rm -r valence-$*

test:
	go test ./...

# word2vec's updates race on purpose, but in assembly, which the detector does not see.
race:
	go test -race . ./kernels/cpu ./gonumblas ./internal/pipeline ./text/corpus ./svm/features ./train
	go test -race ./kernels/cuda ./svm -run 'MoveBetween|GivenBack|ThreadsChangeNothing'

lint: $(GOLANGCI) $(PYLINT)
	go vet ./...
	GOARCH=arm64 GOOS=darwin go vet ./cmd/... ./internal/simd ./kernels/...
	GOOS=windows go vet ./cmd/... ./internal/simd ./kernels/...
	go vet -C internal/simd/gen ./...
	$(GOLANGCI) run
	cd internal/simd/gen && $(GOLANGCI) run
	$(PYLINT)/bin/ruff check && $(PYLINT)/bin/ruff format --check
	$(PYLINT)/bin/mypy bench/peers && $(PYLINT)/bin/mypy examples

generate: ## the assembly
	go generate ./...

ptx: $(NVCC) ## PTX=folder NVCCFLAGS=-lineinfo makes a copy to profile
	mkdir -p $(PTX)
	$(NVCC)/bin/nvcc -std=c++17 -ptx $(NVCCFLAGS) -arch=compute_70 kernels/cuda/src/float32.cu -o $(PTX)/float32.ptx
	$(NVCC)/bin/nvcc -std=c++17 -ptx $(NVCCFLAGS) -arch=compute_80 kernels/cuda/src/tf32.cu -o $(PTX)/tf32.ptx

check-generated: generate ptx
	go mod tidy -diff
	git diff --exit-code -- 'internal/simd/routines_*' kernels/cuda/ptx

check-cuda: $(TOOLKIT) ## all that needs NVIDIA's tools but no GPU
	kernels/cuda/check.sh $(TOOLKIT)

check-neon: ## needs qemu-user
	GOARCH=arm64 go test -exec qemu-aarch64 ./internal/simd ./kernels/cpu ./gonumblas

gpu-check: export CGO_ENABLED = 0
gpu-check: ## a folder to take to a GPU machine; run gpu_check.py in it
	rm -rf gpu-check
	mkdir -p bin && : > bin/empty && echo '{"Replace": {"builtin.safetensors": "bin/empty"}}' > bin/small.json # the check has no use for that model
	go build -overlay bin/small.json -ldflags=-s -o gpu-check/ ./cmd/valence && gzip gpu-check/valence
	go test -c -overlay bin/small.json -ldflags=-s -o gpu-check/ ./kernels/cpu ./kernels/cuda ./bench
	cp bench/peers/gpu_check.py bench/peers/torch_cnn.py bench/peers/shapes.py gpu-check/
	du -sh gpu-check

bench:
	go test ./bench -run '^$$' -bench . -benchmem

bench-peers: build $(PEERS) ## JOBS=training picks some
	go test -c -o bin/ ./bench
	$(PEERS)/bin/python bench/peers/compare.py --valence bin/valence --data $(DATA) $(JOBS)

tagger: ## the built-in tagger's weights, from ARK's oct27
	go test ./text/pos -run TestTrainingGivesTheBuiltinTagger -retrain

SEMEVAL := --recipe bench/semeval.toml --recipe bench/open-lexicons.toml --set 'data.test=[]' --data $(DATA) --shared runs/parts --resume

builtin: build ## the built-in model, and its teacher
	bin/valence train --recipe best $(SEMEVAL) --out runs/teacher
	go run ./bench/drills > runs/drills.tsv
	bin/valence train --recipe bench/builtin.toml $(SEMEVAL) --teacher runs/teacher --set 'data.drills=["$(CURDIR)/runs/drills.tsv"]' --out runs/builtin
	cp runs/builtin/model.safetensors builtin.safetensors

fixture: $(PEERS) ## PyTorch's results, which the tests compare with
	$(PEERS)/bin/python bench/peers/fixture.py > train/testdata/pytorch.json

$(GOLANGCI):
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(lastword $(subst -, ,$@))
	mv $(TOOLS)/golangci-lint $@

$(PYLINT):
	$(CONDA) create -q -y -p $@ -c conda-forge python=3.12 ruff mypy

$(NVCC):
	$(CONDA) create -q -y -p $@ -c conda-forge cuda-version=12.0 cuda-nvcc-tools=12.0.76 cuda-nvcc-impl cuda-cudart-dev

$(TOOLKIT):
	$(CONDA) create -q -y -p $@ -c conda-forge cuda-version=12.9 cuda-nvcc-tools cuda-cudart-dev cuda-driver-dev cuda-cuobjdump cuda-nvdisasm

$(PEERS): bench/peers/environment.yml
	$(CONDA) env create -q -y -p $@ -f $<
	touch $@
