// Package inspect looks inside a trained model: at each token's part in a
// prediction, at the effect of chosen words, and at a network's first filters.
package inspect

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/text"
)

// An Explanation is a prediction, and each token's part in it.
type Explanation struct {
	Label       string  `json:"label"`
	Probability float32 `json:"probability"`
	Tokens      []Token `json:"tokens"`
}

// A Token is as it was written. Its Weight is how far the log-odds of the label fall without it.
type Token struct {
	Text   string  `json:"text"`
	Weight float64 `json:"weight"`
}

// MaxTokens is the length of the longest message that can be explained, since each token costs a prediction.
const MaxTokens = 1000

// Explain predicts a message, and then the same without each token in turn. So it works for any kind of model.
func Explain(ctx context.Context, model *valence.Model, message string) (Explanation, error) {
	var tokens text.Tokens
	if (text.Tokenizer{}).Scan(&tokens, message); tokens.Len() > MaxTokens {
		return Explanation{}, fmt.Errorf("the message has %d tokens, and up to %d can be explained; split it", tokens.Len(), MaxTokens)
	}
	words := tokens.AllRaw()
	variants := []string{message, strings.Join(words, " ")}
	for i := range words {
		variants = append(variants, strings.Join(slices.Concat(words[:i], words[i+1:]), " "))
	}
	predictions, err := model.PredictAll(ctx, variants)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{predictions[0].Label, predictions[0].Confidence, make([]Token, len(words))}
	label := slices.Index(model.Labels(), e.Label)
	for i, word := range words {
		e.Tokens[i] = Token{word, logOdds(predictions[1], label) - logOdds(predictions[i+2], label)}
	}
	return e, nil
}

// logOdds adds up the other labels, since one minus a float32 is soon zero.
func logOdds(p valence.Prediction, label int) float64 {
	others := 0.0
	for i, probability := range p.Probabilities {
		if i != label {
			others += float64(probability)
		}
	}
	return math.Log(float64(p.Probabilities[label]) / others)
}
