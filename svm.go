package valence

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/svm/features"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
	"github.com/valence-ml/valence/text/pos"
	"github.com/valence-ml/valence/w2v"
)

const svmKind = "svm"

// FromSVM makes a model of a feature-based classifier. It runs on the host, with the device's number of threads.
func FromSVM(c *features.Classifier, tokenizer text.Tokenizer, labels []string, device *tensor.Device) (*Model, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	} else if !c.Fits() || len(labels) != c.Classes {
		return nil, fmt.Errorf("the SVM's weights do not fit its features and its %d labels", len(labels))
	}
	return &Model{tokenizer, slices.Clone(labels), svmClassifier{c}, device}, nil
}

type svmClassifier struct{ *features.Classifier }

func (svmClassifier) kind() string { return svmKind }

func (c svmClassifier) score(scores []float32, tokenizer text.Tokenizer, messages []string) error {
	for i, message := range messages {
		c.Score(scores[i*c.Classes:][:c.Classes], tokenizer, message)
	}
	return nil
}

// svmLayout is what an SVM's tensors do not say.
type svmLayout struct {
	Without  []features.Group `json:"without"`
	Lexicons [][]string       `json:"lexicons"` // the classes of each
	Vectors  bool             `json:"vectors"`
	features.Lengths
}

func (c svmClassifier) store(w *safetensors.Writer) error {
	// The tagger goes in too: a later built-in one would give other features.
	tagger, err := c.StoredTagger()
	w.AddBytes("tagger", tagger)
	w.AddBytes("keys", kernels.Bytes(c.Keys))
	w.AddFloats("key_weights", c.KeyWeights, c.Classes)
	w.AddFloats("number_weights", c.NumberWeights, c.Classes)
	w.AddFloats("bias", c.Bias, c.Classes)
	if c.InputWeights != nil {
		w.AddFloats("input_weights", c.InputWeights, c.Classes)
	}
	layout := svmLayout{Without: c.Without, Vectors: c.Vectors != nil, Lengths: c.Lengths}
	if err == nil {
		layout.Lexicons, err = storeLexicons(w, c.Lexicons)
	}
	if err == nil && c.Vectors != nil {
		err = storeTable(w, "vectors", c.Vectors.Words, c.Vectors.Data, c.Classes)
	}
	return errors.Join(err, w.SetJSON("svm", layout))
}

func loadSVM(file *safetensors.File, classes int) (*features.Classifier, error) {
	var layout svmLayout
	err := file.JSON("svm", &layout)
	bytesOf := func(name string) []byte {
		data, failure := file.Bytes(name)
		err = cmp.Or(err, failure)
		return data
	}
	floatsOf := func(name string) []float32 {
		values, failure := file.Floats(name)
		err = cmp.Or(err, failure)
		return values
	}

	c := &features.Classifier{Classes: classes, KeyWeights: floatsOf("key_weights"), NumberWeights: floatsOf("number_weights"), Bias: floatsOf("bias")}
	keys := bytesOf("keys")
	c.Without, c.Keys = layout.Without, make([]uint64, len(keys)/8)
	copy(kernels.Bytes(c.Keys), keys)
	if c.Lengths = layout.Lengths; file.Has("input_weights") {
		c.InputWeights = floatsOf("input_weights")
	}
	if err == nil {
		c.Lexicons, err = loadLexicons(file, layout.Lexicons)
	}
	if err == nil && layout.Vectors {
		c.Vectors = &w2v.Vectors{Words: new(text.Vocabulary), Dimension: classes}
		c.Vectors.Data, err = loadTable(file, "vectors", c.Vectors.Words, classes)
	}
	if tagger := bytesOf("tagger"); len(tagger) > 0 {
		c.Tagger = new(pos.Tagger)
		err = cmp.Or(err, c.Tagger.UnmarshalBinary(tagger))
	}
	return c, err
}
