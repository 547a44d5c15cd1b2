package train

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

//go:embed recipes/*.toml
var builtinRecipes embed.FS

// RecipeNames lists the built-in recipes.
func RecipeNames() (names []string) {
	entries, _ := builtinRecipes.ReadDir("recipes") // it is embedded
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".toml"))
	}
	return names
}

// LoadRecipe lays recipes, each a built-in name or a TOML file, over the default one in turn.
func LoadRecipe(sources ...string) (Recipe, error) {
	var r Recipe
	for _, source := range append([]string{"default"}, sources...) {
		document, err := builtinRecipes.ReadFile("recipes/" + source + ".toml")
		if err != nil {
			document, err = os.ReadFile(source)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return r, fmt.Errorf("the recipe %q is neither a file nor one of %s", source, strings.Join(RecipeNames(), ", "))
		}
		if err == nil {
			err = r.Override(source, bytes.TrimPrefix(document, []byte("\ufeff")))
		}
		if err != nil {
			return r, err
		}
	}
	return r, nil
}

// Override changes the keys that a TOML document sets. An unknown key is an
// error, in which name stands for the document.
func (r *Recipe) Override(name string, document []byte) error {
	var given Recipe
	if err := toml.NewDecoder(bytes.NewReader(document)).DisallowUnknownFields().Decode(&given); err != nil {
		return TOMLFault(name, "docs/recipes.md", err)
	}
	if given.Network.Architecture != "" && given.Network.Layers != nil {
		return fmt.Errorf("%s: give network.architecture or network.layers, not both", name)
	}
	// A new choice does not inherit the details of the one that it replaces.
	if given.Network.Architecture != "" || given.Network.Layers != nil {
		r.Network = r.Network.Named("")
	}
	for i, optimiser := range given.optimisers() {
		if optimiser.Rule != "" {
			*r.optimisers()[i] = Optimiser{}
		}
	}
	if given.Data.Corpus != nil || given.Data.Vectors != "" || given.Data.Init != "" {
		r.Data.Corpus, r.Data.Vectors, r.Data.Init = nil, "", ""
	}
	if given.Ensemble.Members != nil {
		r.Ensemble.Members = nil
	}
	return toml.Unmarshal(document, r)
}

func (r *Recipe) optimisers() []*Optimiser {
	var all []*Optimiser
	for _, phase := range []*Phase{&r.Distant.Phase, &r.Distillation.Phase, &r.Supervised.Phase} {
		all = append(all, &phase.Optimiser, &phase.Embeddings)
	}
	return all
}

// TOMLFault adds the line to an error from decoding a document, whose keys a manual lists.
func TOMLFault(name, manual string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: unknown key %s; %s lists the keys", name, line, strings.Join(unknown.Errors[0].Key(), "."), manual)
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return fmt.Errorf("%s:%d: %w", name, line, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// settings is the recipe as TOML, less where its files are: they may move between a run and its resumption.
func (r Recipe) settings() ([]byte, error) {
	for _, path := range r.Data.singles() {
		*path = ""
	}
	for _, list := range r.Data.lists() {
		*list = nil
	}
	return toml.Marshal(r)
}

// sameSettings names the first setting in which two recipes differ.
func sameSettings(before, now Recipe) error {
	old, errBefore := before.settings()
	current, errNow := now.settings()
	if err := errors.Join(errBefore, errNow); err != nil || bytes.Equal(old, current) {
		return err
	}
	oldLines, lines, section := strings.Split(string(old), "\n"), strings.Split(string(current), "\n"), ""
	i := 0
	for ; i < min(len(oldLines), len(lines))-1 && oldLines[i] == lines[i]; i++ {
		if strings.HasPrefix(lines[i], "[") {
			section = lines[i] + " "
		}
	}
	return fmt.Errorf("it was started with %s%q, not %q", section, oldLines[i], lines[i])
}
