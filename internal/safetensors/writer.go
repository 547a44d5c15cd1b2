package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
	size int
	data func() ([]byte, error)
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
	w.items = append(w.items, item{w.prefix + name, entry{Type: "U8", Shape: []int{len(data)}}, len(data), func() ([]byte, error) { return data, nil }})
}

// AddFloats adds a matrix from the host.
func (w *Writer) AddFloats(name string, values []float32, columns int) {
	w.items = append(w.items, item{w.prefix + name, entry{Type: "F32", Shape: []int{len(values) / columns, columns}}, 4 * len(values), func() ([]byte, error) {
		return kernels.Bytes(values), checkFinite(values)
	}})
}

// Add adds a tensor, as int32 or float32. It is read from its device during Save.
func (w *Writer) Add(name string, t tensor.Tensor) {
	read, e := bytesOf[float32], entry{Type: typeOf(t), Shape: t.Shape()}
	if t.IsInteger() {
		read = bytesOf[int32]
	} else if w.Half {
		read, e.Type = halvesOf, halfType
	}
	w.items = append(w.items, item{w.prefix + name, e, elementSizes[e.Type] * t.Len(), func() ([]byte, error) { return read(t) }})
}

func halvesOf(t tensor.Tensor) (halves []byte, _ error) {
	whole, err := bytesOf[float32](t)
	for value := range slices.Chunk(whole, 4) {
		halves = binary.LittleEndian.AppendUint16(halves, uint16((binary.LittleEndian.Uint32(value)+1<<15)>>16))
	}
	return halves, err
}

func typeOf(t tensor.Tensor) string {
	if t.IsInteger() {
		return "I32"
	}
	return "F32"
}

// ErrNotFinite is why Save refuses a tensor that holds NaN or an infinity.
var ErrNotFinite = errors.New("a value is not finite")

func bytesOf[T int32 | float32](t tensor.Tensor) ([]byte, error) {
	values, err := tensor.Read[T](t)
	if err == nil && !t.IsInteger() {
		err = checkFinite(values)
	}
	return kernels.Bytes(values), err
}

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
			data, err := it.data()
			if err != nil {
				return fmt.Errorf("%s: %w", it.name, err)
			}
			if _, err := out.Write(data); err != nil {
				return err
			}
		}
		return nil
	})
}
