// Package cli is the command line. Results go to standard output, and all else to standard error.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train"
)

type commands struct {
	VersionFlag
	Train      TrainCommand                 `cmd:"" help:"Train a model. With no data, run a demonstration."`
	Predict    predictCommand               `cmd:"" help:"Label messages."`
	Eval       evalCommand                  `cmd:"" help:"Score a model, or a file of predictions."`
	Ensemble   ensembleCommand              `cmd:"" help:"Combine trained models into one."`
	Explain    explainCommand               `cmd:"" help:"Show each token's part in a prediction."`
	Probe      probeCommand                 `cmd:"" help:"Show what words and phrases do to a model."`
	Sweep      sweepCommand                 `cmd:"" help:"Train a grid of settings, and compare them."`
	Report     reportCommand                `cmd:"" help:"Describe a run or a sweep in one HTML file."`
	Tokenize   tokenizeCommand              `cmd:"" help:"Write each message as space-separated tokens."`
	Distant    distantCommand               `cmd:"" help:"Write \"label TAB text\" for each message that its emoticons label."`
	Hashtags   hashtagsCommand              `cmd:"" help:"Write \"tag TAB text\" for each message that has a frequent hashtag."`
	W2V        w2vCommands                  `cmd:"" name:"w2v" help:"Train, query and convert word vectors."`
	SVM        svmCommands                  `cmd:"" name:"svm" help:"Train and run linear classifiers on LIBSVM files."`
	Lexicon    lexiconCommand               `cmd:"" help:"Build a sentiment lexicon from messages with emoticons."`
	Tag        tagCommand                   `cmd:"" help:"Write each token with its part of speech."`
	Completion kongplete.InstallCompletions `cmd:"" help:"Write the line that makes bash, zsh or fish complete these commands."`
	Devices    devicesCommand               `cmd:"" help:"List the CPU and any GPUs."`
}

// Valence runs the valence command, and returns its exit status.
func Valence(arguments []string) int {
	return run("valence", "Train and run sentiment classifiers for short texts.", new(commands), liblinearFlags(arguments))
}

// Train runs the train command, and returns its exit status.
func Train(arguments []string) int {
	return run("train", "Train a model. With no data, run a demonstration.", new(trainAlone), arguments)
}

type trainAlone struct {
	VersionFlag
	TrainCommand
}

// Exit statuses.
const (
	failed     = 1
	wrongUsage = 2
)

// A usageError is a command line that parses but makes no sense.
type usageError struct{ error }

func usage(format string, arguments ...any) error {
	return usageError{fmt.Errorf(format, arguments...)}
}

func run(name, description string, grammar any, arguments []string) int {
	parser := kong.Must(grammar, kong.Name(name), kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"recipes": strings.Join(train.RecipeNames(), ", "), "architectures": strings.Join(layers.Names(), ", ")},
		kong.Vars(w2vDefaults()), kong.Vars{"version": name + " " + version()})
	kongplete.Complete(parser)
	// A closed pipe is then an error like any other, and cannot end training with its work unsaved.
	signal.Ignore(syscall.SIGPIPE)
	command, err := parser.Parse(arguments)
	if err != nil {
		err = usageError{err}
	} else if err = command.Run(); err == nil {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) {
		err = errors.New("the output was closed before all of it was written")
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(os.Stderr, "Run \"%s --help\" for usage.\n", name)
		return wrongUsage
	}
	return failed
}

func example(command string) string { return "Example:\n\n\t" + command }

func warn(format string, arguments ...any) {
	fmt.Fprintf(os.Stderr, "warning: "+format+"\n", arguments...)
}

// VersionFlag prints the version.
type VersionFlag struct {
	Version kong.VersionFlag `help:"Show the version."`
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(unknown)"
	}
	return fmt.Sprintf("%s, %s %s/%s", info.Main.Version, info.GoVersion, runtime.GOOS, runtime.GOARCH)
}

// ThreadFlags and the other groups of flags are exported only so that kong can fill them in.
type ThreadFlags struct {
	Threads uint16 `group:"Hardware" placeholder:"N" help:"Threads to use (default: all cores)."`
}

func (f ThreadFlags) threads() int {
	if f.Threads == 0 {
		return runtime.GOMAXPROCS(0)
	}
	return int(f.Threads)
}

// DeviceFlags choose where a model runs.
type DeviceFlags struct {
	ThreadFlags
	Device    string `group:"Hardware" default:"auto" help:"cpu, cuda, cuda:N, or auto for a GPU if there is one and the job is large enough."`
	Precision string `group:"Hardware" placeholder:"float32|tf32" help:"Of a GPU's matrix products (default: tf32 where it has tensor cores)."`
}

func (f DeviceFlags) request() tensor.Request {
	return tensor.Request{
		Name: f.Device, Precision: f.Precision, Threads: f.threads(),
		OnFallback: func(reason error) { warn("using the CPU: %v", reason) },
	}
}

func (f DeviceFlags) trainOn(o train.Options) train.Options {
	o.Device, o.Precision, o.Threads = f.Device, f.Precision, f.threads()
	return o
}

// Validate is called by kong.
func (f DeviceFlags) Validate() error { return f.request().Validate() }

// ModelFlags choose a model, and how it runs.
type ModelFlags struct {
	Model string `xor:"source" placeholder:"MODEL" help:"A run folder or a model file (default: the built-in English model)."`
	Int8  bool   `name:"int8" group:"Hardware" help:"Multiply 8-bit integers on the CPU: faster, and a little less exact."`
	DeviceFlags
}

// load chooses the device by the size of the files that the model will read. A pipe counts as small.
func (f ModelFlags) load(files ...string) (*valence.Model, error) {
	const byteTime = 150 * time.Nanosecond // for one core to run L3A on tweets
	request := f.request()
	request.Work = byteTime
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && !f.Int8 {
			request.Work += time.Duration(info.Size()) * byteTime
		}
	}
	device, err := request.Open()
	if err != nil {
		return nil, err
	}
	model, err := valence.LoadOn(device, cmp.Or(f.Model, valence.BuiltinName))
	if err != nil || !f.Int8 {
		return model, err
	}
	return model.Int8()
}

// FileFlags say how to read data files.
type FileFlags struct {
	InputFormat string            `group:"Data files" enum:",lines,tsv,csv,jsonl,fasttext" default:"" placeholder:"FORMAT" help:"lines, tsv, csv, jsonl or fasttext (default: by the name and the first lines)."`
	TextColumn  string            `group:"Data files" placeholder:"COLUMN" help:"The text's column: a name, or a number from 1."`
	LabelColumn string            `group:"Data files" placeholder:"COLUMN" help:"The label's column."`
	Labels      map[string]string `group:"Data files" mapsep:"," placeholder:"OLD=NEW,..." help:"Rename labels, as in 0=negative,4=positive."`
	Encoding    string            `group:"Data files" placeholder:"NAME" help:"Such as windows-1252 (default: UTF-8, or by the byte-order mark)."`
}

// over returns base with the flags that were given.
func (f FileFlags) over(base datafile.Options) datafile.Options {
	base.Format = cmp.Or(datafile.Format(f.InputFormat), base.Format)
	base.TextColumn, base.LabelColumn = cmp.Or(f.TextColumn, base.TextColumn), cmp.Or(f.LabelColumn, base.LabelColumn)
	base.Encoding = cmp.Or(f.Encoding, base.Encoding)
	if len(f.Labels) > 0 {
		base.Labels = f.Labels
	}
	return base
}

func (f FileFlags) options() datafile.Options { return f.over(datafile.Options{}) }
