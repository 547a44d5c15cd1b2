package inspect

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/valence-ml/valence"
)

// A Prober puts phrases among random words, as section 6.6 of Deriu's thesis does.
type Prober struct {
	Model     *valence.Model
	Filler    []string // the words to draw from
	Sentences int
	Length    int // of a sentence, in words, with the phrases
	Seed      uint64
}

// An Effect is what a model made of the sentences that held some phrases.
type Effect struct {
	Phrases    []string           `json:"phrases"`
	Label      string             `json:"label"`      // the most common
	Shares     map[string]float64 `json:"shares"`     // of the sentences, in percent, by label
	Confidence float64            `json:"confidence"` // the mean probability of each sentence's own label
}

// Probe puts each phrase, whole, at a random place in every sentence. Any phrases get the same random words.
func (p Prober) Probe(ctx context.Context, phrases ...string) (Effect, error) {
	if len(p.Filler) == 0 || p.Sentences < 1 {
		return Effect{}, errors.New("a probe needs a sentence, and words to fill it")
	}
	fillers, sentences := p.Length-len(strings.Fields(strings.Join(phrases, " "))), make([]string, p.Sentences)
	for i := range sentences {
		random := rand.New(rand.NewPCG(p.Seed, uint64(i)))
		var words []string
		for range fillers {
			words = append(words, p.Filler[random.IntN(len(p.Filler))])
		}
		for _, phrase := range phrases {
			words = slices.Insert(words, random.IntN(len(words)+1), phrase)
		}
		sentences[i] = strings.Join(words, " ")
	}
	predictions, err := p.Model.PredictAll(ctx, sentences)
	e := Effect{Phrases: phrases, Shares: map[string]float64{}}
	for _, prediction := range predictions {
		e.Shares[prediction.Label] += 100 / float64(p.Sentences)
		e.Confidence += float64(prediction.Confidence) / float64(p.Sentences)
		if e.Shares[prediction.Label] > e.Shares[e.Label] {
			e.Label = prediction.Label
		}
	}
	return e, err
}

// Vocabulary lists the words of a network, but for the unknown one. Other kinds of model have none.
func Vocabulary(model *valence.Model) (words []string) {
	network, ok := model.Network()
	for id := int32(1); ok && int(id) < network.Words.Len(); id++ {
		words = append(words, network.Words.Word(id))
	}
	return words
}
