package cuda_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/valence-ml/valence/internal/must"
	"github.com/valence-ml/valence/kernels/cuda"
	"github.com/valence-ml/valence/kernels/cuda/internal/driver"
	"github.com/valence-ml/valence/kernels/cuda/internal/emulator"
	"github.com/valence-ml/valence/tensor"
)

func TestChoosingADevice(t *testing.T) {
	// In this folder's PTX, every product is scaled wrongly.
	miscompiled := t.TempDir()
	for _, name := range []string{"float32.ptx", "tf32.ptx"} {
		source := bytes.ReplaceAll(must.Get(fs.ReadFile(cuda.Embedded, "ptx/"+name))(t), []byte("cvt.rna.tf32.f32"), []byte("abs.f32"))
		must.Succeed(t, os.WriteFile(filepath.Join(miscompiled, name), source, 0o600))
	}
	for _, c := range []struct {
		request    tensor.Request
		capability int
		driverErr  error
		ptx, want  string
	}{
		{tensor.Request{}, 90, nil, "", "cuda:0 (emulator, tf32)"},
		{tensor.Request{Work: time.Hour}, 75, nil, "", "cuda:0 (emulator, float32)"},
		{tensor.Request{Name: "cuda", Precision: "float32", Work: 1}, 90, nil, "", "cuda:0 (emulator, float32)"},
		{tensor.Request{Work: time.Second}, 90, nil, "", "cpu"},
		{tensor.Request{Name: "cpu"}, 90, nil, "", "cpu"},
		{tensor.Request{}, 0, cuda.ErrNoDriver, "", "cpu"},
		{tensor.Request{}, 0, driver.NoDevice, "", "the driver sees no GPU (CUDA error 100); cpu"},
		{tensor.Request{}, 61, nil, "", "cuda:0 (emulator): it is sm_61, and the kernels need sm_70 or later; cpu"},
		{tensor.Request{}, 90, nil, miscompiled, "cuda:0 (emulator): it fails the self-test"},
		{tensor.Request{Name: "cuda"}, 0, cuda.ErrNoDriver, "", "cannot use the device cuda: no NVIDIA driver"},
		{tensor.Request{Name: "cuda:1"}, 90, nil, "", "cannot use the device cuda:1: there is no cuda:1"},
		{tensor.Request{Name: "cuda", Precision: "tf32"}, 70, nil, "", "cannot use the device cuda: cuda:0 (emulator): it is sm_70, and tf32 needs"},
		{tensor.Request{Name: "cuda"}, 90, nil, t.TempDir(), "cannot use the device cuda: cuda:0 (emulator): VALENCE_PTX: open float32.ptx"},
	} {
		cuda.UseDriver(t, emulator.New(c.capability), c.driverErr)
		t.Setenv(cuda.PTXVariable, c.ptx)
		got := ""
		c.request.OnFallback = func(reason error) { got = fmt.Sprint(reason, "; ") }
		if device, err := c.request.Open(); err != nil {
			got += err.Error()
		} else {
			got += device.String()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// Many uploads fill the ring of slots several times over, and one is too large for it.
func TestUploadsArriveWithoutWaits(t *testing.T) {
	b := must.Get(cuda.OpenOn(emulator.New(70), cuda.Float32))(t)
	for _, c := range []struct{ size, count int }{{3, 700}, {300_000, 25}, {1<<20 + 1, 1}} {
		all, want := b.Alloc(c.size*c.count), []byte(nil)
		for i := range c.count {
			part := bytes.Repeat([]byte{byte(i + 1)}, c.size)
			want = append(want, part...)
			b.Upload(all.Span(i*c.size, c.size), part)
			clear(part)
		}
		got := make([]byte, len(want))
		if must.Succeed(t, b.Download(got, all)); !bytes.Equal(got, want) {
			t.Errorf("%d uploads of %d bytes came back changed", c.count, c.size)
		}
	}
}

func TestMemoryIsReusedAndGivenBack(t *testing.T) {
	card := emulator.New(70)
	card.Memory = 3 << 20 // a slot takes 2 MiB
	b := must.Get(cuda.OpenOn(card, cuda.Float32))(t)
	for _, size := range []int{400_000, 399_000, 500_000, 600_000} {
		b.Free(b.Alloc(size))
		must.Succeed(t, b.Sync())
	}
	if usage := card.TakeUsage(); usage.Allocations != 4 {
		t.Errorf("want a slot and three sizes, but got %+v", usage)
	}
	for deadline := time.Now().Add(time.Minute); card.TakeUsage().Held > 0; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatal("a backend that is gone still holds memory")
		}
	}
}

func TestTimeCoversTheLaunchesAlone(t *testing.T) {
	b := must.Get(cuda.OpenOn(emulator.New(70), cuda.Float32))(t)
	x := b.Alloc(64)
	// The emulator counts a millisecond for each launch.
	if elapsed, err := b.Time(func() { b.Affine(x, x, 1, 1); b.Softmax(x, x, 16) }); elapsed != 2*time.Millisecond || err != nil {
		t.Errorf("got %v, %v", elapsed, err)
	}
}

// absent is a GPU that takes no time, since it does nothing.
type absent struct{ *emulator.Driver }

func (absent) Launch(driver.Function, int, int, int, driver.Stream, uint64) error { return nil }
func (absent) LaunchGraph(driver.Graph, driver.Stream) error                      { return nil }
func (absent) CopyToDevice(uint64, []byte, driver.Stream) error                   { return nil }
func (absent) CopyToHost(dst []byte, _ uint64, _ driver.Stream) error             { clear(dst); return nil }

// BenchmarkHostStep is the work of the one goroutine that drives the GPU, for
// 1,000 tweets: the tape, the schedule and the staging, but not the driver's own time.
func BenchmarkHostStep(b *testing.B) {
	card := emulator.New(90)
	card.Multiprocessors = 132
	c := newCourse(b, tensor.NewDevice(must.Get(cuda.OpenOn(absent{card}, cuda.TF32))(b)), l3a(b, 100_000))
	c.draw(1000)
	for range 12 {
		must.Succeed(b, c.Step(&c.batch, c.labels))
	}
	b.ReportAllocs()
	for b.Loop() {
		must.Succeed(b, c.Step(&c.batch, c.labels))
	}
	b.ReportMetric(1000*float64(b.N)/b.Elapsed().Seconds(), "messages/s")
}
