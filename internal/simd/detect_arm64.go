//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func accelerated() []Set {
	plain := routinesNEON
	plain.byteProduct = nil // which needs SDOT
	if cpu.ARM64.HasASIMDDP {
		return []Set{{"neondot", &routinesNEON}, {"neon", &plain}}
	}
	return []Set{{"neon", &plain}}
}
