//go:build !amd64 || purego

package simd

func accelerated() []Set { return nil }

// Prefetch starts to bring the beginning of some memory into cache, where there is assembly for that.
func Prefetch([]byte) {}
