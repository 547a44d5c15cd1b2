// Package sweep trains a grid of recipes, each with several seeds, and compares them.
package sweep

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/valence-ml/valence/train"
)

// A Sweep is a grid of settings. docs/experiments.md describes its file.
type Sweep struct {
	Title    string         `toml:"title"`
	Recipes  []string       `toml:"recipes"`  // to start from
	Settings map[string]any `toml:"settings"` // recipe keys for every case
	Seeds    []int64        `toml:"seeds"`
	Axes     []Axis         `toml:"axes"`
}

// An Axis gives a key each of some values. Without a key, each value is a table of keys.
type Axis struct {
	Key    string   `toml:"key"`
	Values []any    `toml:"values"`
	Names  []string `toml:"names"` // of the values; by default, as they print
}

// MaxRuns is the most cases times seeds.
const MaxRuns = 10_000

// Load reads a sweep's file.
func Load(path string) (*Sweep, error) {
	document, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := new(Sweep)
	if err := toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(document, []byte("\ufeff")))).DisallowUnknownFields().Decode(s); err != nil {
		return nil, train.TOMLFault(path, "docs/experiments.md", err)
	}
	s.Title = cmp.Or(s.Title, path)
	return s, nil
}

// A Case is one point of the grid.
type Case struct {
	Names  []string // a value of each axis
	Recipe train.Recipe
}

func (c Case) String() string { return cmp.Or(strings.Join(c.Names, ", "), "all") }

// Cases lays the settings, and then each combination of the axes, over a recipe. It checks them all.
func (s *Sweep) Cases(base train.Recipe) ([]Case, error) {
	base, err := base.With("settings", s.Settings)
	if err != nil {
		return nil, err
	}
	cases := []Case{{Recipe: base}}
	for _, axis := range s.Axes {
		if len(axis.Values) == 0 || axis.Names != nil && len(axis.Names) != len(axis.Values) {
			return nil, fmt.Errorf("the axis %q needs values, and a name for each or for none", axis.Key)
		} else if len(cases)*len(axis.Values)*max(len(s.Seeds), 1) > MaxRuns {
			return nil, fmt.Errorf("a sweep can have up to %d runs; split it", MaxRuns)
		}
		if cases, err = axis.multiply(cases); err != nil {
			return nil, err
		}
	}
	for _, c := range cases {
		if err := c.Recipe.Validate(); err != nil {
			return nil, fmt.Errorf("%v: %w", c, err)
		}
	}
	return cases, nil
}

func (a Axis) multiply(cases []Case) (product []Case, _ error) {
	for _, c := range cases {
		for i, value := range a.Values {
			name := cmp.Or(strings.Trim(fmt.Sprint(value), "[]"), "none")
			if a.Names != nil {
				name = a.Names[i]
			}
			for _, part := range slices.Backward(strings.FieldsFunc(a.Key, func(r rune) bool { return r == '.' })) {
				value = map[string]any{part: value}
			}
			keys, ok := value.(map[string]any)
			if !ok {
				return nil, fmt.Errorf("an axis without a key needs tables for its values, not %v", value)
			}
			recipe, err := c.Recipe.With(a.Key+" = "+name, keys)
			if err != nil {
				return nil, err
			}
			product = append(product, Case{append(slices.Clone(c.Names), name), recipe})
		}
	}
	return product, nil
}
