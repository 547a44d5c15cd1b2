// Package safetensors reads and writes the format of that name: the size of a
// JSON header as 8 little-endian bytes, the header, and the tensors' bytes with
// no gaps. Like the rest of Valence, it assumes a little-endian host.
package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/tensor"
)

const (
	metadataKey = "__metadata__"
	halfType    = "BF16"
	maxHeader   = 100_000_000 // the format's own limit
	chunk       = 64 << 10    // elements that stay in cache on their way to a device, or from it
)

var elementSizes = map[string]int{"U8": 1, halfType: 2, "I32": 4, "F32": 4}

// A Format is what a file holds, as its metadata says.
type Format struct {
	Name    string
	Version int
}

type entry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// A File is open for reading. No tensor in it is larger than the file.
type File struct {
	closer   io.Closer
	prefix   string
	data     *io.SectionReader
	metadata map[string]string
	entries  map[string]entry
}

// Open reads and checks the header of a file of the given format, or of an earlier version of it.
func Open(path string, format Format) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	var f *File
	if err == nil {
		f, err = Read(path, io.NewSectionReader(file, 0, info.Size()), format)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f.closer = file
	return f, nil
}

// Read is Open for contents that need no closing. The path is for messages.
func Read(path string, contents *io.SectionReader, format Format) (*File, error) {
	f := &File{closer: io.NopCloser(nil)}
	err := f.readHeader(contents)
	switch version, _ := strconv.Atoi(f.Text("version")); {
	case err != nil:
		err = fmt.Errorf("%s is not a whole %s file: %w", path, format.Name, err)
	case f.Text("format") != format.Name || version < 1:
		err = fmt.Errorf("%s is not a %s file: its format is %q", path, format.Name, f.Text("format"))
	case version > format.Version:
		err = fmt.Errorf("%s has format version %d, and this program reads up to %d; upgrade Valence", path, version, format.Version)
	default:
		return f, nil
	}
	return nil, err
}

func (f *File) readHeader(whole *io.SectionReader) error {
	var size uint64
	if err := binary.Read(whole, binary.LittleEndian, &size); err != nil || size > uint64(min(maxHeader, whole.Size()-8)) {
		return errors.New("it does not start with a header that fits in it")
	}
	header := make([]byte, size)
	if _, err := io.ReadFull(whole, header); err != nil {
		return err
	}
	var extra struct {
		Metadata map[string]string `json:"__metadata__"`
	}
	if err := errors.Join(json.Unmarshal(header, &extra), json.Unmarshal(header, &f.entries)); err != nil {
		return err
	}
	delete(f.entries, metadataKey)
	f.metadata, f.data = extra.Metadata, io.NewSectionReader(whole, 8+int64(size), whole.Size()-8-int64(size))

	var total int64
	for name, e := range f.entries {
		size := float64(elementSizes[e.Type]) // which cannot overflow
		for _, n := range e.Shape {
			size *= float64(max(n, 0))
		}
		if total += e.Offsets[1] - e.Offsets[0]; e.Offsets[0] < 0 || e.Offsets[1] > f.data.Size() || total > f.data.Size() {
			return fmt.Errorf("it ends before its tensor %q does; copy it again", name)
		}
		if _, known := elementSizes[e.Type]; e.Offsets[0] > e.Offsets[1] || known && size != float64(e.Offsets[1]-e.Offsets[0]) {
			return fmt.Errorf("the size of its tensor %q does not match the shape %v", name, e.Shape)
		}
	}
	return nil
}

// Close closes the file. Tensors that were read from it stay valid.
func (f *File) Close() error { return f.closer.Close() }

// Within returns a view of the file that puts a prefix before every name and key.
func (f *File) Within(prefix string) *File {
	view := *f
	view.prefix += prefix
	return &view
}

// Has reports whether there is a tensor of that name.
func (f *File) Has(name string) bool { return f.entries[f.prefix+name].Type != "" }

// Text returns a string from the metadata, or "".
func (f *File) Text(key string) string { return f.metadata[f.prefix+key] }

// JSON decodes a value from the metadata.
func (f *File) JSON(key string, value any) error {
	if err := json.Unmarshal([]byte(f.Text(key)), value); err != nil {
		return fmt.Errorf("its metadata has no valid %q: %w", f.prefix+key, err)
	}
	return nil
}

// Bytes reads a tensor of bytes.
func (f *File) Bytes(name string) ([]byte, error) { return readAll[byte](f, name, "U8") }

// Floats reads a float32 tensor of any shape to the host.
func (f *File) Floats(name string) ([]float32, error) {
	values, err := readAll[float32](f, name, "F32")
	return values, cmp.Or(err, checkFinite(values))
}

func readAll[T kernels.Element](f *File, name, elementType string) ([]T, error) {
	name = f.prefix + name
	e := f.entries[name]
	if e.Type != elementType {
		return nil, fmt.Errorf("it has no tensor %q of type %s", name, elementType)
	}
	size := e.Offsets[1] - e.Offsets[0]
	values := make([]T, size/int64(elementSizes[elementType]))
	_, err := io.ReadFull(io.NewSectionReader(f.data, e.Offsets[0], size), kernels.Bytes(values))
	return values, err
}

// Load reads a float32 tensor, which must have the given shape, onto a device.
func (f *File) Load(name string, device *tensor.Device, shape ...int) (tensor.Tensor, error) {
	if err := f.expect(name, "F32", shape); err != nil {
		return tensor.Tensor{}, err
	}
	t := tensor.Empty(device, shape...)
	return t, f.ReadInto(name, t)
}

// ReadInto replaces the elements of t with those of a stored tensor of its type and shape.
func (f *File) ReadInto(name string, t tensor.Tensor) error {
	if err := f.expect(name, typeOf(t), t.Shape()); err != nil {
		return err
	}
	e := f.entries[f.prefix+name]
	flat, bits := t.Reshape(t.Len()), make([]int32, min(chunk, t.Len()))
	for first := 0; first < t.Len(); first += chunk {
		bits = bits[:min(chunk, t.Len()-first)]
		size := elementSizes[e.Type]
		stored := kernels.Bytes(bits)[:size*len(bits)]
		if _, err := f.data.ReadAt(stored, e.Offsets[0]+int64(size*first)); err != nil {
			return err
		}
		for i := len(bits) - 1; e.Type == halfType && i >= 0; i-- {
			bits[i] = int32(binary.LittleEndian.Uint16(stored[2*i:])) << 16
		}
		switch part := flat.Slice(first, first+len(bits)); {
		case t.IsInteger():
			tensor.Write(part, bits)
		case checkFinite(bits) == nil:
			tensor.Write(part, kernels.View[float32](kernels.HostBuffer(bits)))
		default:
			return fmt.Errorf("%s: %w", name, ErrNotFinite)
		}
	}
	return nil
}

func (f *File) expect(name, elementType string, shape []int) error {
	name = f.prefix + name
	if e := f.entries[name]; e.Type != elementType && (e.Type != halfType || elementType != "F32") || !slices.Equal(e.Shape, shape) {
		return fmt.Errorf("it has no tensor %q of type %s and shape %v", name, elementType, shape)
	}
	return nil
}
