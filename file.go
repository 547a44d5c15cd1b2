package valence

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/valence-ml/valence/internal/safetensors"
	"github.com/valence-ml/valence/tensor"
)

// FileName is the name of the model in a run folder.
const FileName = "model.safetensors"

// format is described in docs/files.md. A change that older code would misread needs a new version.
var format = safetensors.Format{Name: "valence-model", Version: 1}

// Load reads a model file, the model in a run folder or [BuiltinName], to run on the CPU.
func Load(path string) (*Model, error) {
	device, err := tensor.Open("cpu", 0)
	if err != nil {
		return nil, err
	}
	return LoadOn(device, path)
}

// LoadOn is Load for another device, or another number of threads.
func LoadOn(device *tensor.Device, path string) (_ *Model, err error) {
	file, err := open(path)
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

func open(path string) (*safetensors.File, error) {
	if path == BuiltinName {
		return safetensors.Read(path, io.NewSectionReader(strings.NewReader(builtinFile), 0, int64(len(builtinFile))), format)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		folder := path
		path = filepath.Join(folder, FileName)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s has no %s; if its training was cut short, finish it with --resume", folder, FileName)
		}
	}
	return safetensors.Open(path, format)
}

func read(file *safetensors.File, device *tensor.Device) (*Model, error) {
	var labels []string
	tokenizer, err := loadTokenizer(file)
	if err := errors.Join(file.JSON("labels", &labels), err); err != nil {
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
	case ensembleKind:
		return loadEnsemble(file, device)
	default:
		return nil, fmt.Errorf("this version of Valence has no models of the kind %q", kind)
	}
}

// Save writes the model, atomically, as one safetensors file that needs nothing else.
func (m *Model) Save(path string) error { return m.save(path, false) }

// SaveHalf is Save with any network's weights rounded to bfloat16, which halves their size.
func (m *Model) SaveHalf(path string) error { return m.save(path, true) }

func (m *Model) save(path string, half bool) error {
	w := safetensors.NewWriter(format)
	w.Half = half
	if err := m.store(w); err != nil {
		return err
	}
	return w.Save(path)
}

func (m *Model) store(w *safetensors.Writer) error {
	w.SetText("kind", m.classifier.kind())
	return errors.Join(w.SetJSON("labels", m.labels), storeTokenizer(w, m.tokenizer), m.classifier.store(w))
}
