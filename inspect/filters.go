package inspect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/autodiff"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
)

// A Filter is one of a network's first layer.
type Filter struct {
	Weights [][]float32 // a row for each place in its window
	NGrams  []NGram     // that excite it most, the strongest first
}

// An NGram is a window of tokens, and a filter's output for it.
type NGram struct {
	Text       string
	Activation float32
}

// Outside stands in an n-gram for a place beyond the message.
const Outside = "·"

// Filters finds so many different n-grams for each filter among some messages.
func Filters(network valence.Network, tokenizer text.Tokenizer, messages []string, most int) ([]Filter, error) {
	layer, tape := network.Layers[0], autodiff.NewTape(network.Weights[0].Device().Fork())
	defer tape.Free()
	weights, err := tensor.Read[float32](network.Weights[1])
	if err != nil {
		return nil, err
	}
	filters := make([]Filter, layer.Filters)
	for f := range filters {
		var own []float32
		for i := f; i < len(weights); i += len(filters) {
			own = append(own, weights[i])
		}
		filters[f].Weights = slices.Collect(slices.Chunk(own, len(own)/layer.Width))
	}
	for some := range slices.Chunk(messages, 256) {
		batch, windows := windowsOf(network, tokenizer, some)
		tape.Reset()
		outputs, err := tensor.Read[float32](network.FirstConvolution(network.Constants(nil, tape), batch).Data())
		if err != nil {
			return nil, err
		}
		for i, activation := range outputs {
			filters[i%len(filters)].offer(NGram{windows[i/len(filters)], activation}, most)
		}
	}
	return filters, nil
}

// windowsOf encodes messages, and gives the tokens under each output of the first convolution.
func windowsOf(network valence.Network, tokenizer text.Tokenizer, messages []string) (batch *layers.Messages, windows []string) {
	batch, width := new(layers.Messages), network.Layers[0].Width
	var tokens text.Tokens
	var ids []int32
	for _, message := range messages {
		tokenizer.Scan(&tokens, message)
		ids, batch.Channels = network.Encode(ids[:0], batch.Channels, &tokens)
		batch.Add(ids)
		words := slices.Repeat([]string{Outside}, max(tokens.Len(), 1)+2*(width-1))
		for i := range tokens.Len() {
			words[width-1+i] = string(tokens.Text(i))
		}
		for end := width; end <= len(words); end++ {
			windows = append(windows, strings.Join(words[end-width:end], " "))
		}
	}
	return batch, windows
}

func (f *Filter) offer(n NGram, most int) {
	if len(f.NGrams) == most && n.Activation <= f.NGrams[most-1].Activation {
		return
	}
	if !slices.ContainsFunc(f.NGrams, func(kept NGram) bool { return kept.Text == n.Text }) {
		f.NGrams = append(f.NGrams, n)
		slices.SortStableFunc(f.NGrams, func(a, b NGram) int { return cmp.Compare(b.Activation, a.Activation) })
		f.NGrams = f.NGrams[:min(len(f.NGrams), most)]
	}
}
