package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/valence-ml/valence/internal/atomicfile"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/tensor"
)

// A Writer collects the contents of a file.
type Writer struct {
	*contents
	prefix string
}

type contents struct {
	// Half makes Add round floats to bfloat16, which has 8 bits of precision.
	Half     bool
	metadata map[string]string
	items    []item
}

// Within returns a view of the writer that puts a prefix before every name and key.
func (w *Writer) Within(prefix string) *Writer { return &Writer{w.contents, w.prefix + prefix} }

// NewWriter starts a file of the given format.
func NewWriter(f Format) *Writer {
	return &Writer{contents: &contents{metadata: map[string]string{"format": f.Name, "version": strconv.Itoa(f.Version)}}}
}

type item struct {
	name string
	entry
	size  int
	write func(io.Writer) error
}

// SetText stores a string in the metadata.
func (w *Writer) SetText(key, value string) { w.metadata[w.prefix+key] = value }

// SetJSON stores a value in the metadata, as JSON.
func (w *Writer) SetJSON(key string, value any) error {
	encoded, err := json.Marshal(value)
	w.SetText(key, string(encoded))
	return err
}

// AddBytes adds a tensor of bytes.
func (w *Writer) AddBytes(name string, data []byte) {
	w.items = append(w.items, item{w.prefix + name, entry{Type: "U8", Shape: []int{len(data)}}, len(data), func(out io.Writer) error {
		return writeAsIs(out, data)
	}})
}

// AddFloats adds a matrix from the host.
func (w *Writer) AddFloats(name string, values []float32, columns int) {
	w.items = append(w.items, item{w.prefix + name, entry{Type: "F32", Shape: []int{len(values) / columns, columns}}, 4 * len(values), func(out io.Writer) error {
		return writeFloats(out, values)
	}})
}

// Add adds a tensor, as int32 or float32. It is read from its device during Save.
func (w *Writer) Add(name string, t tensor.Tensor) {
	e := entry{Type: typeOf(t), Shape: t.Shape()}
	write := func(out io.Writer) error { return writeTensor(out, t, writeFloats) }
	if t.IsInteger() {
		write = func(out io.Writer) error { return writeTensor(out, t, writeAsIs[int32]) }
	} else if w.Half {
		write, e.Type = func(out io.Writer) error { return writeTensor(out, t, writeHalves) }, halfType
	}
	w.items = append(w.items, item{w.prefix + name, e, elementSizes[e.Type] * t.Len(), write})
}

// writeTensor goes a part at a time, since a copy of the whole could double a run's memory.
func writeTensor[T int32 | float32](out io.Writer, t tensor.Tensor, write func(io.Writer, []T) error) error {
	flat, values := t.Reshape(t.Len()), make([]T, min(chunk, t.Len()))
	for first := 0; first < t.Len(); first += chunk {
		values = values[:min(chunk, t.Len()-first)]
		if err := tensor.ReadInto(values, flat.Slice(first, first+len(values))); err != nil {
			return err
		}
		if err := write(out, values); err != nil {
			return err
		}
	}
	return nil
}

func writeAsIs[T kernels.Element](out io.Writer, values []T) error {
	_, err := out.Write(kernels.Bytes(values))
	return err
}

func writeFloats(out io.Writer, values []float32) error {
	if err := checkFinite(values); err != nil {
		return err
	}
	return writeAsIs(out, values)
}

func writeHalves(out io.Writer, values []float32) error {
	if err := checkFinite(values); err != nil {
		return err
	}
	halves := make([]byte, 0, 2*len(values))
	for _, value := range values {
		halves = binary.LittleEndian.AppendUint16(halves, uint16((math.Float32bits(value)+1<<15)>>16))
	}
	return writeAsIs(out, halves)
}

func typeOf(t tensor.Tensor) string {
	if t.IsInteger() {
		return "I32"
	}
	return "F32"
}

// ErrNotFinite is why Save refuses a tensor that holds NaN or an infinity.
var ErrNotFinite = errors.New("a value is not finite")

// checkFinite takes the values' bits as floats.
func checkFinite[T int32 | float32](values []T) error {
	const exponent = 0x7f800000
	for _, bits := range kernels.View[int32](kernels.HostBuffer(values)) {
		if bits&exponent == exponent {
			return ErrNotFinite
		}
	}
	return nil
}

// Save writes the file atomically.
func (w *Writer) Save(path string) error {
	// With the widest types first, every tensor is aligned.
	slices.SortStableFunc(w.items, func(a, b item) int { return cmp.Compare(elementSizes[b.Type], elementSizes[a.Type]) })
	index, end := map[string]any{metadataKey: w.metadata}, int64(0)
	for _, it := range w.items {
		it.Offsets = [2]int64{end, end + int64(it.size)}
		index[it.name], end = it.entry, it.Offsets[1]
	}
	header, err := json.Marshal(index)
	if err != nil {
		return err
	}
	header = append(header, bytes.Repeat([]byte(" "), -(8+len(header))&(kernels.Alignment-1))...)

	return atomicfile.Write(path, func(out io.Writer) error {
		if _, err := out.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
			return err
		}
		for _, it := range w.items {
			if err := it.write(out); errors.Is(err, ErrNotFinite) {
				return fmt.Errorf("%s: %w", it.name, err)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}
