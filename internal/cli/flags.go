package cli

import (
	"cmp"
	"os"
	"runtime"
	"time"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/text/datafile"
	"github.com/valence-ml/valence/train"
)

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
