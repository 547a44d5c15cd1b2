package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/valence-ml/valence"
	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/kernels"
	"github.com/valence-ml/valence/kernels/cuda"
	"github.com/valence-ml/valence/kernels/cuda/internal/emulator"
	"github.com/valence-ml/valence/layers"
	"github.com/valence-ml/valence/tensor"
	"github.com/valence-ml/valence/train"
)

var small = layers.Spec{
	Architecture: layers.Architecture{
		Layers: []layers.Layer{{Filters: 12, Width: 4, PoolWidth: 4, PoolStride: 2}, {Filters: 10, Width: 3, PoolWidth: 3, PoolStride: 1}, {Filters: 9, Width: 2}},
		Hidden: []int{8},
	},
	Words: 60, Dimension: 6, Classes: 3,
}

func l3a(tb testing.TB, words int) layers.Spec {
	tb.Helper()
	return layers.Spec{Architecture: must.Get(layers.Named("L3A"))(tb), Words: words, Dimension: 52, Classes: 3}
}

// A course is a trainer, with dropout, class weights and averaging, and the same batches on any device.
type course struct {
	*train.Trainer
	network *layers.Network
	random  *rand.Rand
	batch   layers.Batch
	labels  []int32
}

func newCourse(tb testing.TB, device *tensor.Device, spec layers.Spec) *course {
	tb.Helper()
	c := &course{network: must.Get(layers.New(device, spec, 1))(tb), random: rand.New(rand.NewPCG(1, 1))}
	output := spec.Parameters()[len(c.network.Weights)-2]
	output.Bound = 0.5 // at zero, the first step would give the other layers no gradient
	tensor.Write(c.network.Weights[len(c.network.Weights)-2], output.Initial(c.random))
	phase := train.Phase{
		Epochs: 1, ReportsPerEpoch: 1, EmbeddingDropout: 0.2, PooledDropout: 0.2, Averaging: 0.9,
		Optimiser: train.Optimiser{Rule: "sgd"}, Embeddings: train.Optimiser{Rule: "adadelta"},
	}
	c.Trainer = must.Get(train.NewTrainer(c.network, phase, 1))(tb)
	c.ClassWeights = []float64{2, 1, 1.5}
	return c
}

// draw makes a batch whose messages have from 1 to 43 tokens, and 22 on average.
func (c *course) draw(messages int) {
	c.batch.Reset()
	c.labels = c.labels[:0]
	words := rand.NewZipf(c.random, 1.22, 2, uint64(c.network.Words-1))
	for i := range messages {
		ids := make([]int32, 1+i*17%43)
		for j := range ids {
			ids[j] = int32(words.Uint64())
		}
		c.batch.Add(ids)
		c.labels = append(c.labels, c.random.Int32N(3))
	}
}

// changes trains, and returns how far each tensor of the averaged weights has moved.
func (c *course) changes(tb testing.TB, messages, steps int) (changes [][]float64) {
	tb.Helper()
	for _, weights := range c.network.Weights {
		changes = append(changes, must.Get(tensor.Read[float64](weights))(tb))
	}
	for range steps {
		c.draw(messages)
		must.Succeed(tb, c.Step(&c.batch, c.labels))
	}
	averaged := c.network.Blank()
	must.Succeed(tb, c.Snapshot(averaged))
	for i, weights := range averaged.Weights {
		for j, after := range must.Get(tensor.Read[float64](weights))(tb) {
			changes[i][j] -= after
		}
	}
	return changes
}

// rounding gives a backend's products operands of TF32. Without that, some near
// tie in a pooling would tip the other way, and send a whole gradient elsewhere.
type rounding struct{ kernels.Backend }

func rounded(b kernels.Buffer) kernels.Buffer {
	bits := slices.Clone(kernels.View[int32](b))
	for i := range bits {
		bits[i] = (bits[i] + 1<<12) &^ (1<<13 - 1)
	}
	return kernels.HostBuffer(bits)
}

func (r rounding) MatMul(m kernels.MatMul) {
	m.A, m.B = rounded(m.A), rounded(m.B)
	r.Backend.MatMul(m)
}

func (r rounding) Conv(y kernels.Buffer, c kernels.Conv) {
	c.X, c.Weights = rounded(c.X), rounded(c.Weights)
	r.Backend.Conv(y, c)
}

func (r rounding) ConvBackward(d kernels.ConvGradients, dy kernels.Buffer, c kernels.Conv) {
	c.X, c.Weights = rounded(c.X), rounded(c.Weights)
	r.Backend.ConvBackward(d, rounded(dy), c)
	r.SumRows(d.Bias, dy, c.Filters)
}

// tippedTies is the tolerance where the last bit of a sum, which TF32 magnifies,
// still tips a few: among very many sums, or on tensor cores, which add differently.
const tippedTies = 0.15

// matchesCPU compares the changes and not the weights, most of which would agree if nothing ran.
func matchesCPU(t *testing.T, b kernels.Backend, spec layers.Spec, messages, steps int, toleranceTF32 float64) {
	t.Helper()
	host, tolerance := must.Get(tensor.Open("cpu", 1))(t), 1e-3
	if b.Traits().TF32 {
		host, tolerance = tensor.NewDevice(rounding{host.Backend()}), toleranceTF32
	}
	got := newCourse(t, tensor.NewDevice(b), spec).changes(t, messages, steps)
	for i, want := range newCourse(t, host, spec).changes(t, messages, steps) {
		var miss, size float64
		for j := range want {
			miss, size = math.Hypot(miss, got[i][j]-want[j]), math.Hypot(size, want[j])
		}
		if t.Logf("%s: %.2g", spec.Parameters()[i].Name, miss/size); !(miss/size < tolerance) {
			t.Errorf("%s changed by %.3g, and differs from the CPU's by %.3g", spec.Parameters()[i].Name, size, miss)
		}
	}
}

func TestTrainingMatchesTheCPU(t *testing.T) {
	eachPrecision(t, func(t *testing.T, _ *emulator.Driver, b *cuda.Backend) { matchesCPU(t, b, small, 7, 12, 1e-3) })
}

func TestTrainingMatchesTheCPUAtFullSize(t *testing.T) {
	if testing.Short() {
		t.Skip("slow on the interpreter")
	}
	eachPrecision(t, func(t *testing.T, _ *emulator.Driver, b *cuda.Backend) {
		matchesCPU(t, b, l3a(t, 500), 16, 2, tippedTies)
	})
}

func TestTrainingOnAGPUMatchesTheCPUAndRepeats(t *testing.T) {
	for precision := range oldest {
		t.Run(string(precision), func(t *testing.T) {
			matchesCPU(t, realGPU(t, precision), small, 7, 12, tippedTies)
			matchesCPU(t, realGPU(t, precision), l3a(t, 500), 16, 2, tippedTies)
			var runs [2][]float64
			for i := range runs {
				runs[i] = slices.Concat(newCourse(t, tensor.NewDevice(realGPU(t, precision)), l3a(t, 50_000)).changes(t, 1000, 30)...)
			}
			if !slices.Equal(runs[0], runs[1]) {
				t.Error("two runs differ")
			}
		})
	}
}

func TestASteadyStepIsOneCopyAndOneGraph(t *testing.T) {
	card := emulator.New(80)
	c := newCourse(t, tensor.NewDevice(must.Get(cuda.OpenOn(card, cuda.TF32))(t)), small)
	steps := func(n int) emulator.Usage {
		for range n {
			c.draw(4)
			must.Succeed(t, c.Step(&c.batch, c.labels))
		}
		return card.TakeUsage()
	}
	steps(12)
	if u := steps(6); u.Copies != 6 || u.GraphLaunches != 6 || u.Launches+u.Graphs+u.StreamSyncs+u.Allocations != 0 {
		t.Errorf("six steps took %+v", u)
	}
}

// The interpreter's counters for a step, by kernel, are the table in docs/gpu.md.
func TestKernelsUseMemoryWell(t *testing.T) {
	if testing.Short() {
		t.Skip("slow on the interpreter")
	}
	eachPrecision(t, func(t *testing.T, card *emulator.Driver, b *cuda.Backend) {
		c := newCourse(t, tensor.NewDevice(b), l3a(t, 500))
		for _, card.Profile = range []bool{false, false, true} {
			c.draw(8)
			must.Succeed(t, c.Step(&c.batch, c.labels))
			must.Succeed(t, b.Sync())
		}
		usage := card.TakeUsage()
		t.Log(len(usage.Order), "launches:", usage.Order)
		for name, counters := range usage.Kernels {
			used := float64(counters.Bytes) / float64(32*counters.Sectors)
			t.Logf("%s: %+v, %.0f%% of each sector used", name, *counters, 100*used)
			if counters.Conflicts*20 > counters.Wavefronts || strings.HasPrefix(name, "product") && !(used > 0.8) {
				t.Errorf("%s has bank conflicts, or wastes its sectors", name)
			}
		}
	})
}

// tinyRun is small enough for the interpreter, self-test and all.
func tinyRun(t *testing.T) train.Recipe {
	t.Helper()
	recipe, data := must.Get(train.LoadRecipe())(t), filepath.Join(t.TempDir(), "data.tsv")
	must.Succeed(t, os.WriteFile(data, []byte(strings.Repeat("positive\ta good day\nnegative\ta bad day\n", 10)), 0o600))
	must.Succeed(t, recipe.Override("test", fmt.Appendf(nil, `
		data.train = [%q]
		network.layers = [{filters = 8, width = 2}]
		w2v.dimension = 4
		supervised = {epochs = 6, batch = 6, patience = 0, optimiser = {rule = "adam", rate = 0.05}}`, data)))
	return recipe
}

// interrupter ends a run after some steps.
type interrupter struct {
	train.Silent
	left   int
	cancel func()
}

func (i *interrupter) Progress(string, int64, int64) {
	if i.left--; i.left == 0 {
		i.cancel()
	}
}

func TestRunsAndModelsMoveBetweenDevices(t *testing.T) {
	card := emulator.New(90)
	cuda.UseDriver(t, card, nil)
	recipe, folder := tinyRun(t), t.TempDir()
	run := func(device, folder string, steps int) error {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := train.Run(ctx, recipe, train.Options{
			Folder: folder, Resume: true, Device: device, Precision: "float32", Threads: 4, Observer: &interrupter{left: steps, cancel: cancel},
		})
		return err
	}
	for _, device := range []string{"cuda", "cpu"} {
		if err := run(device, folder, 5); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}

	checkpoint := must.Get(os.ReadFile(filepath.Join(folder, train.CheckpointFile)))(t)
	full := emulator.New(90)
	full.Memory = 3 << 20 // enough for the self-test and the weights, but not for a second slot
	cuda.UseDriver(t, full, nil)
	if err := run("cuda", folder, -1); !errors.Is(err, cuda.ErrOutOfMemory) || !strings.Contains(err.Error(), "the checkpoint is kept") {
		t.Errorf("on a full card, got %v", err)
	}
	if !slices.Equal(checkpoint, must.Get(os.ReadFile(filepath.Join(folder, train.CheckpointFile)))(t)) {
		t.Error("running out of memory changed the checkpoint")
	}

	cuda.UseDriver(t, card, nil)
	onCPU := t.TempDir()
	must.Succeed(t, errors.Join(run("cuda:0", folder, -1), run("cpu", onCPU, -1)))
	want := must.Get(must.Get(valence.Load(onCPU))(t).Predict("good day"))(t)
	for _, device := range []string{"cpu", "cuda"} {
		got := must.Get(must.Get(valence.LoadOn(must.Get(tensor.Open(device, 0))(t), folder))(t).Predict("good day"))(t)
		if got.Label != "positive" || !(math.Abs(float64(got.Confidence-want.Confidence)) < 1e-3) {
			t.Errorf("on %s, got %v; a run on the CPU alone gives %v", device, got, want)
		}
	}
}
