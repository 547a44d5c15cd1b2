// Command train trains a model. It is the same as "valence train".
package main

import (
	"os"

	"github.com/valence-ml/valence/internal/cli"
)

func main() { os.Exit(cli.Train(os.Args[1:])) }
