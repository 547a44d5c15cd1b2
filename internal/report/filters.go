package report

import (
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"io"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/inspect"
	"github.com/valence-ml/valence/train"
)

const (
	mostFilters  = 512
	searchedText = 600 << 10 // bytes, or about 5,000 tweets
)

type filter struct {
	Number int
	inspect.Filter
}

func filterSection(model *valence.Model, sets []*train.Set) (s section, _ error) {
	network, ok := model.Network()
	if !ok {
		return s, nil
	}
	var messages []string
	size := 0
	for _, set := range sets {
		for i := 0; i < len(set.Texts) && size < searchedText; i++ {
			messages, size = append(messages, set.Texts[i]), size+len(set.Texts[i])
		}
	}
	filters, err := inspect.Filters(network, model.Tokenizer(), messages, 3)
	for i, f := range filters[:min(len(filters), mostFilters)] {
		for j, n := range f.NGrams {
			f.NGrams[j].Text = drawable(n.Text)
		}
		s.Filters = append(s.Filters, filter{i + 1, f})
	}
	s.Title, s.Folded = "The first layer's filters", true
	s.Text = fmt.Sprintf("Each has a row of weights for each place in its window, blue where positive, and the n-grams that excite it most in %d messages. A dot is beyond the message.", len(messages))
	return s, err
}

// Source is a picture of the weights.
func (f filter) Source() (template.URL, error) {
	const mostColumns = 300
	picture, largest := image.NewNRGBA(image.Rect(0, 0, min(len(f.Weights[0]), mostColumns), len(f.Weights))), float32(1e-30)
	for _, row := range f.Weights {
		for _, weight := range row {
			largest = max(largest, weight, -weight)
		}
	}
	for y, row := range f.Weights {
		for x, weight := range row {
			shade := color.NRGBAModel.Convert(palette[0]).(color.NRGBA)
			if weight < 0 {
				shade, weight = color.NRGBAModel.Convert(palette[1]).(color.NRGBA), -weight
			}
			shade.A = 17 * uint8(15*weight/largest)
			picture.SetNRGBA(x, y, shade)
		}
	}
	return dataURL("image/png", func(w io.Writer) error { return png.Encode(w, picture) })
}
