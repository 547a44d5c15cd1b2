package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/valence-ml/valence/svm"
)

type svmCommands struct {
	Train   svmTrainCommand   `cmd:"" help:"Train on a LIBSVM file, as liblinear-train does."`
	Predict svmPredictCommand `cmd:"" help:"Label a LIBSVM file, as liblinear-predict does."`
}

var (
	weightFlag = regexp.MustCompile(`^-w([-+]?\d+)$`)
	valueFlags = map[string]string{
		"-s": "--solver", "-c": "--cost", "-e": "--epsilon", "-B": "--bias", "-v": "--folds", "-p": "--svr-epsilon", "-b": "--probabilities",
	}
)

// liblinearFlags rewrites "-w-1 2" and "-B -1", which no usual parser takes, in their long forms.
func liblinearFlags(arguments []string) (rewritten []string) {
	if len(arguments) == 0 || arguments[0] != "svm" {
		return arguments
	}
	for i := 0; i < len(arguments); i++ {
		argument := arguments[i]
		if weight := weightFlag.FindStringSubmatch(argument); weight != nil && i+1 < len(arguments) {
			argument, i = "--weight="+weight[1]+"="+arguments[i+1], i+1
		} else if long, ok := valueFlags[argument]; ok && i+1 < len(arguments) {
			argument, i = long+"="+arguments[i+1], i+1
		}
		rewritten = append(rewritten, argument)
	}
	return rewritten
}

type svmTrainCommand struct {
	Data  string `arg:"" help:"Lines of \"label index:value ...\"."`
	Model string `arg:"" optional:"" help:"The file to write (default: DATA's name and .model, here)."`

	Solver     *int            `short:"s" placeholder:"N" help:"0 logistic; 1 squared hinge, dual (default); 2 squared hinge; 3 hinge, dual; 5 L1 squared hinge; 6 L1 logistic."`
	Cost       *float64        `short:"c" placeholder:"C" help:"The cost of an error (default: 1)."`
	Epsilon    *float64        `short:"e" placeholder:"E" help:"The tolerance (default: 0.1 for the dual solvers, else 0.01)."`
	Bias       float64         `short:"B" default:"-1" help:"Unless negative, one more feature with this value."`
	Weight     map[int]float64 `placeholder:"LABEL=W" help:"Multiply C for a label; also as -wLABEL W."`
	Folds      *int            `short:"v" placeholder:"N" help:"Cross-validate, and write no model."`
	Search     bool            `short:"C" help:"Search for the best C, from -c if that is given, and write no model."`
	Quiet      bool            `short:"q" help:"Report only results and warnings."`
	SVREpsilon float64         `name:"svr-epsilon" hidden:""` // LIBLINEAR's classifiers accept and ignore it too
	ThreadFlags
}

func (c *svmTrainCommand) options() (svm.Options, error) {
	o := svm.Defaults()
	if o.Bias, o.Weights, o.Threads = c.Bias, c.Weight, c.threads(); c.Search {
		o.Solver = svm.SquaredHinge
	}
	override((*int)(&o.Solver), c.Solver)
	override(&o.C, c.Cost)
	override(&o.Epsilon, c.Epsilon)
	if c.Epsilon != nil && o.Epsilon == 0 || c.Folds != nil && *c.Folds < 2 {
		return o, usage("-e must be above 0, and -v at least 2")
	} else if err := o.Validate(); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

func (*svmTrainCommand) Help() string {
	return example(`valence svm train -s 5 -c 0.1 data.svm data.model`)
}

func (c *svmTrainCommand) Run() error {
	ctx := context.Background()
	options, err := c.options()
	if err != nil {
		return err
	}
	c.Model = cmp.Or(c.Model, filepath.Base(c.Data)+".model")
	if !c.Search && c.Folds == nil {
		if err := checkOutput(c.Model, c.Data); err != nil {
			return err
		}
	}
	limitGarbage(10)
	problem, err := svm.ReadProblem(ctx, c.Data, options.Threads)
	if err != nil {
		return err
	}
	for label := range options.Weights {
		if !slices.Contains(problem.Labels, label) {
			warn("no example has the label %d, which has a weight", label)
		}
	}
	if c.Search || c.Folds != nil {
		return c.validate(ctx, problem, options)
	}
	model, fits, err := svm.Train(ctx, problem, options)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Data, err)
	}
	for _, fit := range fits {
		c.say("label %d: objective %.6f after %d iterations, with %d weights", fit.Label, fit.Objective, fit.Iterations, fit.NonZero)
	}
	warnUnless(!slices.ContainsFunc(fits, func(fit svm.Fit) bool { return !fit.Converged }))
	return model.Save(c.Model)
}

func (c *svmTrainCommand) say(format string, arguments ...any) {
	if !c.Quiet {
		fmt.Fprintf(os.Stderr, format+"\n", arguments...)
	}
}

func warnUnless(converged bool) {
	if !converged {
		warn("the solver reached its limit of iterations before its tolerance; scale the features, lower -c, or use -s 2")
	}
}

func (c *svmTrainCommand) validate(ctx context.Context, problem *svm.Problem, options svm.Options) (err error) {
	folds := 5
	override(&folds, c.Folds)
	var best svm.Validation
	var line []byte
	if !c.Search {
		best, err = svm.CrossValidate(ctx, problem, options, folds)
		line = fmt.Appendf(nil, "Cross Validation Accuracy = %.6g%%\n", 100*best.Accuracy)
	} else {
		if c.Cost == nil {
			options.C = 0
		}
		best, err = svm.SearchC(ctx, problem, options, folds, func(v svm.Validation) { c.say("C = %.6g: %.6g%%", v.C, 100*v.Accuracy) })
		line = fmt.Appendf(nil, "Best C = %.6g  CV accuracy = %.6g%%\n", best.C, 100*best.Accuracy)
	}
	if err != nil {
		return err
	}
	warnUnless(best.Converged)
	return output{text: line}.write()
}

type svmPredictCommand struct {
	Data          string `arg:"" help:"Lines of \"label index:value ...\"."`
	Model         string `arg:"" help:"A model of ours or of LIBLINEAR's."`
	Output        string `arg:"" help:"The file for the labels."`
	Probabilities int    `short:"b" enum:"0,1" default:"0" help:"1 adds each label's probability, for logistic regression."`
	Quiet         bool   `short:"q" help:"Do not print the accuracy."`
	ThreadFlags
}

func (*svmPredictCommand) Help() string {
	return example(`valence svm predict test.svm data.model labels.txt`)
}

func (c *svmPredictCommand) Run() error {
	if err := checkOutput(c.Output, c.Data, c.Model); err != nil {
		return err
	}
	model, err := svm.LoadModel(c.Model)
	if err != nil {
		return err
	} else if c.Probabilities == 1 && !model.Solver.HasProbabilities() {
		return fmt.Errorf("%s is %v, and only logistic regression (-s 0 or 6) has probabilities", c.Model, model.Solver)
	}
	correct, total := 0, 0
	err = writeOutput(c.Output, func(w io.Writer) error {
		var line []byte
		if c.Probabilities == 1 {
			line = []byte("labels")
			for _, label := range model.Labels {
				line = fmt.Append(line, " ", label)
			}
			line = append(line, '\n')
		}
		var scores []float64
		var writeErr error
		return cmp.Or(svm.ReadExamples(context.Background(), c.Data, c.threads(), func(e svm.Example) error {
			scores = model.Scores(scores[:0], e.Indices, e.Values)
			label := model.Label(scores)
			if total++; float64(label) == e.Label {
				correct++
			}
			if line = strconv.AppendInt(line, int64(label), 10); c.Probabilities == 1 {
				for _, probability := range model.Probabilities(scores) {
					line = strconv.AppendFloat(append(line, ' '), probability, 'g', 6, 64)
				}
			}
			_, writeErr = w.Write(append(line, '\n')) // a buffered writer keeps its first error
			line = line[:0]
			return nil
		}), writeErr)
	})
	if err != nil || c.Quiet || c.Output == "-" {
		return err
	}
	return output{text: fmt.Appendf(nil, "Accuracy = %.6g%% (%d/%d)\n", 100*float64(correct)/float64(max(total, 1)), correct, total)}.write()
}
