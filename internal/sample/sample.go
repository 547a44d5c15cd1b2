// Package sample is a little made-up data, for the demonstration and for tests.
// It is model-written and model-labelled, and holds no real tweet.
package sample

import (
	_ "embed" // for the patterns
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed patterns.txt
var patterns string

// Files are the sample's paths.
type Files struct {
	Raw      string // plain lines, many with an emoticon
	Labelled string // label TAB text
}

// Write makes the sample in a folder, the same every time.
func Write(folder string) (Files, error) {
	const rawMessages, labelledMessages = 20_000, 1500
	g := NewGrammar(patterns)
	var raw, labelled []byte
	for range rawMessages {
		raw = fmt.Appendln(raw, g.Expand("{raw}"))
	}
	for i := range labelledMessages {
		label := []string{"negative", "neutral", "positive"}[i%3]
		labelled = fmt.Appendf(labelled, "%s\t%s\n", label, g.Expand("{opening}{"+label+"}{closing}"))
	}
	files := Files{filepath.Join(folder, "raw.txt"), filepath.Join(folder, "labelled.tsv")}
	return files, errors.Join(os.WriteFile(files.Raw, raw, 0o600), os.WriteFile(files.Labelled, labelled, 0o600))
}

// Unseen returns some messages that no pattern makes.
func Unseen() []string {
	return []string{
		"I love this album, the new songs are brilliant",
		"@sam my train is late again and the coffee was awful",
		"The museum opens at 9 on Friday",
		"honestly the film was not bad",
		"that pizza was not good",
	}
}

// A Grammar makes random sentences, the same ones every time.
type Grammar struct {
	random *rand.Rand
	rules  map[string][]string
}

// NewGrammar reads lines of "name = choice | choice".
func NewGrammar(patterns string) Grammar {
	g := Grammar{random: rand.New(rand.NewPCG(1, 1)), rules: map[string][]string{}}
	for line := range strings.Lines(patterns) {
		if name, choices, ok := strings.Cut(strings.TrimSpace(line), " = "); ok && !strings.HasPrefix(name, "#") {
			g.rules[name] = append(g.rules[name], strings.Split(choices, " | ")...)
		}
	}
	return g
}

var slot = regexp.MustCompile(`\{\w+\}`)

// Expand replaces each {name} by one of its choices.
func (g Grammar) Expand(pattern string) string {
	return slot.ReplaceAllStringFunc(pattern, func(name string) string {
		choices := g.rules[name[1:len(name)-1]]
		return g.Expand(strings.Trim(choices[g.random.IntN(len(choices))], `"`))
	})
}
