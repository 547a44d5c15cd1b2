// Command valence trains, runs and scores text classifiers.
package main

import (
	"os"

	"github.com/valence-ml/valence/internal/cli"
)

func main() { os.Exit(cli.Valence(os.Args[1:])) }
