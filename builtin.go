package valence

import (
	_ "embed"
	"sync"
)

// BuiltinName stands for the built-in model wherever a model's path is asked for. A file of that name is "./builtin".
const BuiltinName = "builtin"

//go:embed builtin.safetensors
var builtinFile string

var builtin = sync.OnceValues(func() (*Model, error) { return Load(BuiltinName) })

// Builtin returns the English model that is part of the program, whose labels are negative,
// neutral and positive. docs/model-card.md gives its data, its scores and its weaknesses.
func Builtin() (*Model, error) { return builtin() }
