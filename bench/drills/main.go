// Command drills writes labelled sentences that teach the built-in model what tweets
// alone do not: that negated blame is not blame, and that plain statements are neutral.
package main

import (
	_ "embed"
	"fmt"

	"github.com/valence-ml/valence/internal/sample"
)

//go:embed patterns.txt
var patterns string

func main() {
	grammar := sample.NewGrammar(patterns)
	for range 100_000 {
		fmt.Println(grammar.Expand("{drill}"))
	}
}
