package train

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/tensor"
)

// Digest is a name that changes with any of the recipe's settings or files.
func (r Recipe) Digest() (string, error) { return r.digest("run") }

// partName digests only what decides a part, and its labelled sets by their contents, since they may be folds.
func partName(recipe Recipe, data labelledData) (string, error) {
	recipe = recipe.essentials()
	d := &recipe.Data
	d.Train, d.Dev, d.Monitor, d.Test = nil, nil, nil, nil
	return recipe.digest(recipe.Kind, append([]*Set{data.train, data.dev}, data.monitor...)...)
}

func (r Recipe) digest(prefix string, sets ...*Set) (string, error) {
	described, err := r.settings()
	for _, list := range r.Data.lists() {
		described = fmt.Appendln(described, len(*list))
	}
	for _, path := range r.Data.singles() {
		described = fmt.Appendln(described, *path != "")
	}
	for _, path := range r.Data.Paths() {
		contents, err := identity(path)
		if err != nil {
			return "", err
		}
		described = append(described, contents...)
	}
	for _, set := range sets {
		described = fmt.Appendf(described, "%q%q%v", set.Texts, set.Labels, set.opinions)
		for _, file := range set.byFile() {
			described = fmt.Appendln(described, len(file.heldOut))
		}
	}
	sum := sha256.Sum256(described)
	return fmt.Sprintf("%s-%x", prefix, sum[:8]), err
}

// identity stands for a file or for a run folder's model. It includes the name, which can decide how a file is read.
func identity(path string) (string, error) {
	if path == valence.BuiltinName {
		return builtinIdentity()
	}
	info, err := os.Stat(path)
	if path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s can be read only once, and this run must read it several times; save it to a file", path)
	} else if err == nil && info.IsDir() {
		path = filepath.Join(path, valence.FileName)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(sum, file)
	return fmt.Sprintln(filepath.Base(path), size, sum.Sum32()), errors.Join(err, file.Close())
}

// builtinIdentity changes when a release has another built-in model.
func builtinIdentity() (string, error) {
	model, err := valence.Builtin()
	if err != nil {
		return "", err
	}
	network, _ := model.Network()
	last, err := tensor.Read[float32](network.Weights[len(network.Weights)-1])
	return fmt.Sprintln(last), err
}

// essentials is the recipe less what its kind of model does not use.
func (r Recipe) essentials() Recipe {
	if r.Weight = 0; r.Kind == ensembleKind {
		return r
	}
	r.Ensemble, r.Data.Folds, r.Data.FoldByFile, r.Data.DevShare = Ensemble{}, 0, false, 0
	if !r.usesLexicons() {
		r.Data.Lexicons = nil
	}
	if r.Data.Teacher == "" {
		r.Distillation, r.Data.Unlabelled, r.Data.Drills = Distillation{}, nil, nil
	}
	if r.Kind == svmKind {
		r.Network, r.Distant, r.Supervised = Network{}, Distant{}, Supervised{SelectBy: r.Supervised.SelectBy}
	} else {
		r.SVM = SVM{}
	}
	return r
}
