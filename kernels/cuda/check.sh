#!/usr/bin/env bash
# Checks what can be checked of the CUDA backend with NVIDIA's tools but no GPU.
# "make check-cuda" runs it from the repository's root, with the toolkit's folder.
set -euo pipefail
toolkit=$1
target=$toolkit/targets/x86_64-linux
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() { echo "FAIL: $*" >&2; exit 1; }

echo "Assembling: kernel, registers, bytes of shared memory"
for pair in float32:{70,80,89,90} tf32:{80,89,90}; do
  precision=${pair%:*} architecture=sm_${pair#*:}
  "$toolkit/bin/ptxas" -v -w -arch="$architecture" "kernels/cuda/ptx/$precision.ptx" -o "$work/cubin" 2>"$work/log"
  grep -q 'spill stores' "$work/log" || fail "ptxas says nothing of spills"
  ! grep -E '[1-9][0-9]* bytes (spill|stack)' "$work/log" || fail "$precision spills on $architecture"
  echo "$precision $architecture:" $(sed -nE "s/.*entry function '(\w+)'.*/\1/p; s/.*Used ([0-9]+) registers(.*, ([0-9]+) bytes smem)?.*/\1 \3;/p" "$work/log")
  [ "$precision" = tf32 ] || continue
  for kernel in product_{nn,nt,tn,tt}; do
    PATH=$toolkit/bin:$PATH cuobjdump -sass -fun "$kernel" "$work/cubin" >"$work/sass"
    grep -q 'HMMA.*TF32' "$work/sass" && grep -q LDGSTS "$work/sass" || fail "$kernel has no HMMA or no LDGSTS on $architecture"
  done
done

echo "Both bindings, against a stand-in libcuda"
mkdir "$work/standin" "$work/stub"
cc -shared -fPIC -Wall -Werror -I"$target/include" kernels/cuda/internal/driver/testdata/libcuda.c -o "$work/standin/libcuda.so.1"
binding() { VALENCE_TEST_LIBCUDA=1 LD_LIBRARY_PATH=$work/standin go test -count=1 "$@" ./kernels/cuda/internal/driver; }
CGO_ENABLED=0 binding
CGO_ENABLED=1 binding
(
  export CGO_CFLAGS="-I$target/include -w" CGO_LDFLAGS="-L$target/lib/stubs"
  binding -tags gorgonia
  go vet -tags gorgonia ./kernels/cuda/... ./cmd/...
)

echo "The default binary, without a driver and with NVIDIA's stub"
go build -o "$work/valence" ./cmd/valence
# On one thread, so many epochs are a job large enough for auto to try a GPU.
train() {
  "$work/valence" train --recipe train/testdata/small.toml --train testdata/v1/labelled.tsv --epochs 400 --threads 1 \
    --out "$work/run" --overwrite "$@" >"$work/log" 2>&1
}
if "$work/valence" devices | grep -q 'no NVIDIA driver'; then
  train && grep -q 'on cpu' "$work/log" && ! grep warning "$work/log" || fail "without a driver: $(cat "$work/log")"
fi
ln -s "$target/lib/stubs/libcuda.so" "$work/stub/libcuda.so.1"
export LD_LIBRARY_PATH=$work/stub
train && grep -q "using the CPU: cuInit: .*stub" "$work/log" || fail "with the stub: $(cat "$work/log")"
! train --device cuda && grep -q 'CUDA error 34' "$work/log" || fail "--device cuda with the stub: $(cat "$work/log")"
unset LD_LIBRARY_PATH

echo "-tags nocuda"
CGO_ENABLED=0 go build -tags nocuda -o "$work/static" ./cmd/valence
! ldd "$work/static" 2>/dev/null || fail "the binary is not static"
"$work/static" devices
