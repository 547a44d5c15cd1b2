//go:build !linux

package emulator

// threadID takes all threads for one, so the context is checked only on Linux.
func threadID() int { return 0 }
