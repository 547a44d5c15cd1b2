//go:build !purego

package simd

import "github.com/klauspost/cpuid/v2"

func accelerated() (sets []Set) {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.BMI1) {
		return nil
	}
	if cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.AVX512BW) {
		if cpuid.CPU.Supports(cpuid.AVX512VNNI) {
			vnni := routinesAVX512
			vnni.byteProduct = routinesVNNI.byteProduct
			sets = append(sets, Set{"avx512vnni", &vnni})
		}
		sets = append(sets, Set{"avx512", &routinesAVX512})
	}
	return append(sets, Set{"avx2", &routinesAVX2})
}
