package pos

import (
	"bytes"
	_ "embed" // for the weights
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

//go:embed oct27.bin
var builtinWeights []byte

// Builtin returns the tagger that needs no clusters.
var Builtin = sync.OnceValue(func() *Tagger {
	t := new(Tagger)
	if err := t.UnmarshalBinary(builtinWeights); err != nil {
		panic(err) // the tests have read it
	}
	return t
})

// steps is the number of levels of a stored weight on each side of 0. So few lose no accuracy.
const steps = 40

// MarshalBinary stores a tagger without clusters in little space: its weights are
// rounded, and the features that then have none are dropped. Inside zstd, it is a
// line of the tags, the number of features, their hashes, and a byte for each weight.
func (t *Tagger) MarshalBinary() ([]byte, error) {
	if t.clusters != nil {
		return nil, errors.New("a tagger that uses clusters cannot be stored; train it again where it is needed")
	}
	if t.stored != nil {
		return slices.Clone(t.stored), nil
	}
	scale := steps / max(slices.Max(t.weights), -slices.Min(t.weights))
	appendRounded := func(out []byte, weights []float64) []byte {
		for _, weight := range weights {
			out = append(out, byte(int8(math.Round(weight*scale))))
		}
		return out
	}
	var hashes, rows []byte
	for _, hash := range slices.Sorted(maps.Keys(t.features)) {
		row := appendRounded(nil, t.weights[int(t.features[hash])*len(t.tags):][:len(t.tags)])
		if slices.Max(row) != 0 {
			hashes, rows = binary.LittleEndian.AppendUint32(hashes, hash), append(rows, row...)
		}
	}
	header := binary.LittleEndian.AppendUint32([]byte(strings.Join(t.tags, "\t")+"\n"), uint32(len(hashes)/4))
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(appendRounded(slices.Concat(header, hashes, rows), t.weights[len(t.features)*len(t.tags):]), nil), nil
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (t *Tagger) UnmarshalBinary(stored []byte) error {
	const mostBytes = 32 << 20
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(mostBytes), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	data, err := decoder.DecodeAll(stored, nil)
	tags, data, _ := bytes.Cut(data, []byte("\n"))
	damaged := errors.New("the tagger's weights are damaged")
	if err != nil || len(data) < 4 {
		return damaged
	}
	count, data := int(binary.LittleEndian.Uint32(data)), data[4:]
	*t = Tagger{stored: slices.Clone(stored), tags: strings.Split(string(tags), "\t"), features: make(map[uint32]int32, min(count, len(data)/4))}
	for i := range min(count, len(data)/4) {
		t.features[binary.LittleEndian.Uint32(data[4*i:])] = int32(i)
	}
	if len(t.features) != count || len(data) != 4*count+t.task().Dimension() {
		return damaged
	}
	t.weights = make([]float64, t.task().Dimension())
	for i, level := range data[4*count:] {
		t.weights[i] = float64(int8(level))
	}
	return nil
}
