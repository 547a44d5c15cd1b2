package valence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
)

const ensembleKind = "ensemble"

// An Ensemble combines models of any kinds that have the same labels. It has Weights or a Stack.
type Ensemble struct {
	Members []*Model
	// Weights multiply each member's scores, which are then added. That averages their log-probabilities.
	Weights []float32
	// Stack is a linear model of the members' opinions, as [Model.Consult] gives them.
	// It has a row of scores for each element of those, and a last one for the bias.
	Stack []float32
}

// MaxMembers is the most models in an ensemble.
const MaxMembers = 256

// FromEnsemble makes one model of several. It has the first one's tokeniser, but each member uses its own.
func FromEnsemble(e Ensemble) (*Model, error) {
	if len(e.Members) == 0 || len(e.Members) > MaxMembers {
		return nil, fmt.Errorf("an ensemble needs 1 to %d members, not %d", MaxMembers, len(e.Members))
	}
	first := e.Members[0]
	for i, member := range e.Members {
		if !slices.Equal(member.labels, first.labels) {
			return nil, fmt.Errorf("member %d has the labels %.20q, but the first has %.20q", i+1, member.labels, first.labels)
		}
	}
	classes := len(first.labels)
	if averaged := e.Stack == nil; averaged && len(e.Weights) != len(e.Members) || !averaged && len(e.Stack) != (len(e.Members)*classes+1)*classes {
		return nil, errors.New("the ensemble's weights do not fit its members")
	}
	return &Model{first.tokenizer, first.labels, ensembleClassifier{e}, first.device}, nil
}

type ensembleClassifier struct{ Ensemble }

func (ensembleClassifier) kind() string { return ensembleKind }

func (e ensembleClassifier) score(scores []float32, _ text.Tokenizer, messages []string) error {
	own, opinions := make([]float32, len(scores)), make([][]float32, len(messages))
	clear(scores)
	for i, member := range e.Members {
		if err := member.classifier.score(own, member.tokenizer, messages); err != nil {
			return err
		}
		if e.Stack != nil {
			member.addOpinions(opinions, own)
			continue
		}
		for j, score := range own {
			scores[j] += e.Weights[i] * score
		}
	}
	for i := 0; e.Stack != nil && i < len(messages); i++ {
		copy(scores[i*len(scores)/len(messages):], e.Combine(opinions[i]))
	}
	return nil
}

// Combine returns the stack's scores for all the members' opinions of a message.
func (e Ensemble) Combine(opinions []float32) []float32 {
	scores := slices.Clone(e.Stack[len(e.Stack)-len(e.Members[0].labels):])
	simd.AddRows(scores, opinions, e.Stack)
	return scores
}

// Consult appends to each message's row of opinions what the later parts of a stack see of this model: a
// network's probabilities, or another kind's scores. An SVM that was trained on the earlier opinions reads them.
func (m *Model) Consult(ctx context.Context, messages []string, opinions [][]float32) error {
	scores, err := m.Scores(ctx, messages)
	if err == nil {
		m.addOpinions(opinions, scores)
	}
	return err
}

func (m *Model) addOpinions(opinions [][]float32, scores []float32) {
	classes := len(m.labels)
	if m.classifier.kind() == networkKind {
		scores = Softmax(scores, classes)
	}
	for i, earlier := range opinions {
		own := scores[i*classes:][:classes]
		if c, ok := m.classifier.(svmClassifier); ok {
			simd.AddRows(own, earlier, c.InputWeights)
		}
		opinions[i] = slices.Concat(earlier, own)
	}
}

// ensembleLayout is what an ensemble's tensors do not say.
type ensembleLayout struct {
	Members int       `json:"members"`
	Weights []float32 `json:"weights,omitempty"`
}

func memberPrefix(i int) string { return fmt.Sprintf("member%d.", i+1) }

func (e ensembleClassifier) store(w *safetensors.Writer) error {
	for i, member := range e.Members {
		if err := member.store(w.Within(memberPrefix(i))); err != nil {
			return err
		}
	}
	if e.Stack != nil {
		w.AddFloats("stack", e.Stack, len(e.Members[0].labels))
		e.Weights = nil
	}
	return w.SetJSON("ensemble", ensembleLayout{len(e.Members), e.Weights})
}

func loadEnsemble(file *safetensors.File, device *tensor.Device) (*Model, error) {
	var layout ensembleLayout
	err := file.JSON("ensemble", &layout)
	e := Ensemble{Weights: layout.Weights}
	if err == nil && e.Weights == nil {
		e.Stack, err = file.Floats("stack")
	}
	for i := 0; err == nil && i < min(layout.Members, MaxMembers+1); i++ {
		var member *Model
		member, err = read(file.Within(memberPrefix(i)), device)
		e.Members = append(e.Members, member)
	}
	if err != nil {
		return nil, err
	}
	return FromEnsemble(e)
}
