// Package profile adds up where a backend's time goes, by operation.
package profile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/valence-ml/valence/kernels"
)

// A Profile is the time of some steps of work. Its zero value is empty.
type Profile struct {
	Steps int
	Total time.Duration
	// Serial is the part of Total that more threads could not have shared. It is 0 for an accelerator.
	Serial time.Duration

	backend  kernels.Backend
	stepping bool
	entries  map[string]Entry
}

// An Entry is all the calls of one operation.
type Entry struct {
	Operation string
	Calls     int
	Time      time.Duration
}

// Watch returns the backend with its operations timed, which makes an accelerator wait for each. Its forks are not watched.
func (p *Profile) Watch(backend kernels.Backend) kernels.Backend {
	if p.backend = backend; p.entries == nil {
		p.entries = map[string]Entry{}
	}
	fuser, fuses := backend.(kernels.BlockFuser)
	if sharer, shares := backend.(kernels.Sharer); shares && fuses {
		return watchedSharer{watchedFuser{watched{backend, p}, fuser}, sharer}
	} else if fuses {
		return watchedFuser{watched{backend, p}, fuser}
	}
	return watched{backend, p}
}

// Step runs work, whose operations on the watched backend count. A nil Profile only runs it.
func (p *Profile) Step(work func() error) error {
	if p == nil {
		return work()
	}
	sharer, shares := p.backend.(kernels.Sharer)
	if shares {
		p.Serial += sharer.Shared()
	}
	began := time.Now()
	p.stepping = true
	err := work()
	elapsed := time.Since(began)
	p.stepping, p.Steps, p.Total = false, p.Steps+1, p.Total+elapsed
	if shares {
		p.Serial += elapsed - sharer.Shared()
	}
	return err
}

// Entries lists the operations, slowest first. The rest of Total was spent outside them.
func (p *Profile) Entries() []Entry {
	return slices.SortedFunc(maps.Values(p.entries), func(a, b Entry) int { return cmp.Compare(b.Time, a.Time) })
}

func (p *Profile) time(operation string, call func()) {
	if !p.stepping {
		call()
		return
	}
	elapsed, _ := kernels.Time(p.backend, call) // the queue keeps its failure for the next wait
	before := p.entries[operation]
	p.entries[operation] = Entry{operation, before.Calls + 1, before.Time + elapsed}
}
