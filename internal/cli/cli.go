// Package cli is the command line. Results go to standard output, and all else to standard error.
package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/train"
)

type command struct {
	name    string
	grammar any
	help    string
}

func commands() []command {
	return []command{
		{"train", new(TrainCommand), "Train a model. With no data, run a demonstration."},
		{"predict", new(predictCommand), "Label messages."},
		{"eval", new(evalCommand), "Score a model, or a file of predictions."},
		{"ensemble", new(ensembleCommand), "Combine trained models into one."},
		{"explain", new(explainCommand), "Show each token's part in a prediction."},
		{"probe", new(probeCommand), "Show what words and phrases do to a model."},
		{"sweep", new(sweepCommand), "Train a grid of settings, and compare them."},
		{"report", new(reportCommand), "Describe a run or a sweep in one HTML file."},
		{"tokenize", new(tokenizeCommand), "Write each message as space-separated tokens."},
		{"distant", new(distantCommand), "Write \"label TAB text\" for each message that its emoticons label."},
		{"hashtags", new(hashtagsCommand), "Write \"tag TAB text\" for each message that has a frequent hashtag."},
		{"w2v", new(w2vCommands), "Train, query and convert word vectors."},
		{"svm", new(svmCommands), "Train and run linear classifiers on LIBSVM files."},
		{"lexicon", new(lexiconCommand), "Build a sentiment lexicon from messages with emoticons."},
		{"tag", new(tagCommand), "Write each token with its part of speech."},
		{"completion", new(kongplete.InstallCompletions), "Write the line that makes bash, zsh or fish complete these commands."},
		{"devices", new(devicesCommand), "List the CPU and any GPUs."},
	}
}

// Valence runs the valence command, and returns its exit status.
func Valence(arguments []string) int {
	wanted := commands()
	// Reading every command's flags would take longer than labelling a message does.
	if i := slices.IndexFunc(wanted, func(c command) bool { return len(arguments) > 0 && c.name == arguments[0] }); i >= 0 {
		wanted = wanted[i : i+1]
	}
	var options []kong.Option
	for _, c := range wanted {
		options = append(options, kong.DynamicCommand(c.name, c.help, "", c.grammar))
	}
	return run("valence", "Train and run sentiment classifiers for short texts.", new(VersionFlag), liblinearFlags(arguments), options...)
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

func run(name, description string, grammar any, arguments []string, options ...kong.Option) int {
	parser := kong.Must(grammar, append(options, kong.Name(name), kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"recipes": strings.Join(train.RecipeNames(), ", "), "architectures": strings.Join(layers.Names(), ", ")},
		kong.Vars(w2vDefaults()), kong.Vars{"version": name + " " + version()})...)
	if os.Getenv("COMP_LINE") != "" { // the shell is asking
		kongplete.Complete(parser)
	}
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

// limitGarbage is for commands whose heap is a few large arrays without pointers. A collection
// then costs next to nothing, and by default garbage would double the memory.
func limitGarbage(percent int) { debug.SetGCPercent(percent) }

// trainingGarbage is the least that does not slow the reading of a corpus.
const trainingGarbage = 25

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
