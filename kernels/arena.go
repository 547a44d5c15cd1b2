package kernels

// An Arena hands out consecutive spans of one block, which last until Reset. What
// does not fit is allocated apart, and the next Reset grows the block to hold it all.
type Arena struct {
	Alloc func(bytes int) Buffer
	Free  func(Buffer)

	block    Buffer
	used     int
	overflow []Buffer
}

// Take returns memory of unspecified value, aligned to Alignment.
func (a *Arena) Take(bytes int) Buffer {
	start := a.used
	a.used += (bytes + Alignment - 1) &^ (Alignment - 1)
	if a.used <= a.block.Size {
		return a.block.Span(start, bytes)
	}
	a.overflow = append(a.overflow, a.Alloc(bytes))
	return a.overflow[len(a.overflow)-1]
}

// Reset takes back all that was handed out.
func (a *Arena) Reset() {
	if needed := a.used; needed > a.block.Size {
		a.Release()
		a.block = a.Alloc(needed + needed/4)
	}
	a.used = 0
}

// Release is Reset that frees the memory.
func (a *Arena) Release() {
	for _, buffer := range append(a.overflow, a.block) {
		if buffer.Present() {
			a.Free(buffer)
		}
	}
	a.block, a.used, a.overflow = Buffer{}, 0, nil
}
