package valence

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text"
)

// FileName is the name of the model in a run folder.
const FileName = "model.safetensors"

// format is described in docs/files.md. A change that older code would misread needs a new version.
var format = safetensors.Format{Name: "valence-model", Version: 1}

// Load reads a model file, or the model in a run folder, to run on the CPU.
func Load(path string) (*Model, error) {
	device, err := tensor.Open("cpu", 0)
	if err != nil {
		return nil, err
	}
	return LoadOn(device, path)
}

// LoadOn is Load for another device, or another number of threads.
func LoadOn(device *tensor.Device, path string) (_ *Model, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		folder := path
		path = filepath.Join(folder, FileName)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s has no %s; if its training was cut short, finish it with --resume", folder, FileName)
		}
	}
	file, err := safetensors.Open(path, format)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	model, err := read(file, device)
	if failure := device.Backend().Sync(); failure != nil {
		return nil, failure
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return model, nil
}

func read(file *safetensors.File, device *tensor.Device) (*Model, error) {
	var labels []string
	var tokenizer text.Tokenizer
	if err := errors.Join(file.JSON("labels", &labels), file.JSON("tokenizer", &tokenizer)); err != nil {
		return nil, err
	}
	switch kind := file.Text("kind"); kind {
	case networkKind:
		network, err := loadNetwork(file, device)
		if err != nil {
			return nil, err
		}
		return FromNetwork(network, tokenizer, labels)
	case svmKind:
		classifier, err := loadSVM(file, len(labels))
		if err != nil {
			return nil, err
		}
		return FromSVM(classifier, tokenizer, labels, device)
	default:
		return nil, fmt.Errorf("this version of Valence has no models of the kind %q", kind)
	}
}

// storeWords puts each word on a line.
func storeWords(w *safetensors.Writer, name string, words *text.Vocabulary) error {
	var lines []byte
	for id := range int32(words.Len()) {
		lines = append(append(lines, words.Bytes(id)...), '\n')
	}
	if bytes.Count(lines, []byte("\n")) != words.Len() {
		return errors.New("a word contains a line break, which a model file cannot hold")
	}
	w.AddBytes(name, lines)
	return nil
}

func indexWords(words *text.Vocabulary, lines []byte) {
	words.Grow(min(bytes.Count(lines, []byte("\n")), len(lines)/4))
	for line := range bytes.Lines(lines) {
		words.Add(line[:len(line)-1])
	}
}

// Save writes the model, atomically, as one safetensors file that needs nothing else.
func (m *Model) Save(path string) error {
	w := safetensors.NewWriter(format)
	w.SetText("kind", m.classifier.kind())
	if err := errors.Join(w.SetJSON("labels", m.labels), w.SetJSON("tokenizer", m.tokenizer), m.classifier.store(w)); err != nil {
		return err
	}
	return w.Save(path)
}
