//go:build !(amd64 || arm64) || purego

package simd

func accelerated() []Set { return nil }

func prefetch(*byte, int) {}
