package cli

import (
	"fmt"

	"github.com/valence-ml/valence/kernels/cuda"
	"github.com/valence-ml/valence/tensor"
)

type devicesCommand struct{}

func (devicesCommand) Run() error {
	host, err := tensor.Open("cpu", 0)
	if err != nil {
		return err
	}
	text := fmt.Appendln(nil, host)
	gpus, version, err := cuda.Devices()
	if err != nil {
		text = fmt.Appendln(text, "cuda:", err)
	}
	for i, gpu := range gpus {
		verdict := "passes the self-test"
		if _, err := cuda.Open(i, cuda.Fastest); err != nil {
			verdict = fmt.Sprint("cannot be used: ", err)
		}
		text = fmt.Appendf(text, "cuda:%d (%s, sm_%d, %d multiprocessors, %.1f GiB, driver for CUDA %s) %s\n",
			i, gpu.Name, gpu.Capability, gpu.Multiprocessors, float64(gpu.Memory)/(1<<30), version, verdict)
	}
	return output{text: text}.write()
}
