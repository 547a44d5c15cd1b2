//go:build !purego

package simd

import "github.com/klauspost/cpuid/v2"

func accelerated() []Set {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.BMI1) {
		return nil
	}
	avx2 := Set{"avx2", &routinesAVX2}
	if !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL) {
		return []Set{avx2}
	}
	return []Set{{"avx512", &routinesAVX512}, avx2}
}

// Prefetch starts to bring the beginning of some memory into cache.
func Prefetch(memory []byte) {
	const most = 8 * cacheLine // after which the processor has noticed for itself
	if len(memory) > 0 {
		prefetch(&memory[0], min(len(memory), most))
	}
}
