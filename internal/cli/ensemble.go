package cli

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/train"
)

type ensembleCommand struct {
	Models  []string  `arg:"" name:"model" help:"Run folders or model files, of any kinds, with the same labels."`
	Out     string    `required:"" placeholder:"FILE" help:"The model file to write."`
	Dev     []string  `sep:"none" placeholder:"FILE" help:"Labelled messages that no model trained on, to calibrate the probabilities."`
	Weights []float32 `xor:"combination" placeholder:"W" help:"Each model's weight in the average (default: equal)."`
	Stack   bool      `xor:"combination" help:"Learn how to combine them from --dev, in place of averaging."`
	FileFlags
	ThreadFlags
}

func (*ensembleCommand) Help() string {
	return `Example:

	valence ensemble runs/network runs/svm --dev dev.csv --out both.safetensors`
}

func (c *ensembleCommand) Run() error {
	if c.Weights == nil {
		c.Weights = slices.Repeat([]float32{1}, len(c.Models))
	}
	if len(c.Weights) != len(c.Models) || c.Stack && c.Dev == nil {
		return usage("--weights needs one for each model, and --stack needs --dev")
	}
	inputs := slices.Clone(c.Dev)
	for _, path := range c.Models {
		inputs = append(inputs, path, filepath.Join(path, valence.FileName))
	}
	if err := checkOutput(c.Out, inputs...); err != nil {
		return err
	}
	dev, err := train.ReadSet(c.options(), c.Dev...)
	if err != nil {
		return err
	}
	model, err := c.combine(dev)
	if err != nil {
		return err
	}
	return model.Save(c.Out)
}

func (c *ensembleCommand) combine(dev *train.Set) (*valence.Model, error) {
	device, err := tensor.Open("cpu", c.threads())
	members := make([]*valence.Model, len(c.Models))
	for i := 0; err == nil && i < len(members); i++ {
		members[i], err = valence.LoadOn(device, c.Models[i])
	}
	if err != nil {
		return nil, err
	} else if !c.Stack {
		return train.Average(context.Background(), members, c.Weights, dev)
	}
	recipe, err := train.LoadRecipe()
	if err != nil {
		return nil, err
	}
	return train.Stack(context.Background(), members, dev, recipe)
}
