package memory

import "golang.org/x/sys/unix"

// adviseHugePages spares a large table most of its page faults and TLB misses.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice
}
