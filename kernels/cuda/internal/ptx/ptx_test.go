package ptx

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// launch runs a body in which %r0 is the thread, %r1 its word of 64 in shared
// memory, and %rd0 its word of 64 in global memory. The first 32 of those hold 0 to 31.
func launch(body string, blocks, threads int, counters *Counters) (words []uint32, _ error) {
	module, err := Parse(`.version 8.0
		.target sm_80
		.visible .entry k(
		.param .u64 data
		)
		.reg .pred %p<4>;
		.reg .b32 %r<9>;
		.reg .b64 %rd<4>;
		.shared .align 16 .b8 s[256];
		mov.u32 %r0, %tid.x;
		mov.u32 %r1, s;
		mad.lo.s32 %r1, %r0, 4, %r1;
		ld.param.u64 %rd1, [data];
		mul.wide.u32 %rd0, %r0, 4;
		add.s64 %rd0, %rd0, %rd1;
		setp.lt.u32 %p0, %r0, 16;
		` + strings.NewReplacer("; ", ";\n", ": ", ":\n").Replace(body))
	if err != nil {
		return nil, err
	}
	memory, data := NewMemory(), make([]byte, 4*warpSize)
	for i := range uint32(warpSize) {
		binary.LittleEndian.PutUint32(data[4*i:], i)
	}
	address := memory.Alloc(2 * len(data))
	_ = memory.Write(address, data)
	err = memory.Launch(module.Kernels["k"], Launch{[2]int{blocks, 1}, threads, []uint64{address}, counters})
	_ = memory.Read(data, address)
	for i := range warpSize {
		words = append(words, binary.LittleEndian.Uint32(data[4*i:]))
	}
	return words, err
}

const (
	store     = "st.shared.u32 [%r1], %r0; "
	neighbour = "xor.b32 %r2, %r1, 4; ld.shared.u32 %r3, [%r2]; "
	otherWarp = "xor.b32 %r2, %r1, 128; ld.shared.u32 %r3, [%r2]; "
	copyIn    = "cp.async.ca.shared.global [%r1], [%rd0], 4; cp.async.commit_group; "
	mma       = "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%r2,%r3,%r4,%r5}, {%r0,%r0,%r0,%r0}, {%r0,%r0}, {%r0,%r0,%r0,%r0}; "
)

// Each fault is planted in a kernel that passes without it.
func TestEachCheckFires(t *testing.T) {
	for _, c := range []struct {
		want, sound, faulty string
		blocks, threads     int
	}{
		{"unknown instruction", "add.s32 %r2, %r0, 1;", "atom.global.add.f32 %r2, [%rd0], %r0;", 1, 32},
		{"unknown instruction", "add.f32 %r2, %r0, %r0;", "add.rz.f32 %r2, %r0, %r0;", 1, 32},
		{"unknown operand", "mov.u32 %r8, 1;", "mov.u32 %r9, 1;", 1, 32},
		{"out of bounds: 4 bytes of global", "st.global.u32 [%rd0+128], %r0;", "st.global.u32 [%rd0+132], %r0;", 1, 32},
		{"out of bounds: 4 bytes of global", "ld.global.u32 %r2, [%rd0];", "ld.global.u32 %r2, [%rd0+-4];", 1, 32},
		{"out of bounds: 4 bytes of shared", store, "st.shared.u32 [%r1+4], %r0;", 1, 64},
		{"misaligned: 8 bytes of global", "ld.global.v2.u32 {%r2,%r3}, [%rd1];", "ld.global.v2.u32 {%r2,%r3}, [%rd1+4];", 1, 32},
		{"misaligned: 4 bytes of shared", store, "st.shared.u32 [%r1+2], %r0;", 1, 32},
		{"misaligned: 16 bytes of global", "cp.async.cg.shared.global [%r1], [%rd1+16], 16;", "cp.async.cg.shared.global [%r1], [%rd1+8], 16;", 1, 1},
		{"unwritten global", "ld.global.u32 %r2, [%rd0];", "ld.global.u32 %r2, [%rd0+4];", 1, 32},
		{"unwritten shared", store + "ld.shared.u32 %r2, [%r1];", "@%p0 " + store + "ld.shared.u32 %r2, [%r1];", 1, 32},
		{"a load after another thread's store", store + "bar.warp.sync -1; " + neighbour, store + neighbour, 1, 32},
		{"race in shared", store + "bar.sync 0; " + store + "bar.sync 0; " + otherWarp, store + "bar.sync 0; " + store + "bar.warp.sync -1; " + otherWarp, 1, 64},
		{"a store after another access", store + "bar.sync 0; " + neighbour + "bar.sync 0; " + store, store + "bar.sync 0; " + neighbour + store, 1, 32},
		{"a store after another access", "st.shared.u32 [%r1], %r0;", "st.shared.u32 [s], %r0;", 1, 2},
		{"before its cp.async", copyIn + "cp.async.wait_group 0; bar.sync 0; " + neighbour, copyIn + "cp.async.wait_group 1; bar.sync 0; " + neighbour, 1, 32},
		{"a load after another thread's store", copyIn + "cp.async.wait_all; bar.sync 0; " + neighbour, copyIn + "bar.sync 0; cp.async.wait_all; " + neighbour, 1, 32},
		{"race between blocks", "ld.global.u32 %r2, [%rd0];", "st.global.u32 [%rd0], %r0;", 2, 32},
		{"divergent barrier", "@%p0 bra A; add.s32 %r2, %r0, 1; A: bar.sync 0;", "@%p0 bra A; bar.sync 0; A: ret;", 1, 32},
		{"divergent barrier", "bar.sync 0; bar.sync 0;", "setp.lt.u32 %p1, %r0, 32; @%p1 bra A; bar.sync 0; ret; A: bar.sync 0;", 1, 64},
		{"divergent barrier", mma, "@%p0 ret; " + mma, 1, 32},
		{"does not take part", "@%p0 shfl.sync.bfly.b32 %r2, %r0, 8, 31, 65535;", "@%p0 shfl.sync.bfly.b32 %r2, %r0, 16, 31, 65535;", 1, 32},
		{"division by zero", "div.s32 %r2, %r0, 7;", "div.s32 %r2, 7, %r0;", 1, 32},
	} {
		if _, err := launch(c.sound, c.blocks, c.threads, nil); err != nil {
			t.Errorf("%s: %v", c.sound, err)
		}
		if _, err := launch(c.faulty, c.blocks, c.threads, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.faulty, err, c.want)
		}
	}
}

// The values are worked out from the ISA's definitions. Each is lane 5's %r2.
func TestInstructions(t *testing.T) {
	const nan, one, flag = "0f7FC00000", "0f3F800000", "; selp.u32 %r2, 1, 0, %p1"
	for body, want := range map[string]uint32{
		"div.s32 %r2, -7, 2":  1<<32 - 3,
		"rem.s32 %r2, -7, 2":  1<<32 - 1,
		"div.u32 %r2, -7, 2":  1<<31 - 4,
		"shr.s32 %r2, -8, 40": 1<<32 - 1,
		"shr.u32 %r2, -8, 28": 15,
		"shl.b32 %r2, 1, 32":  0,
		"min.u32 %r2, -1, 3":  3,
		"mul.wide.s32 %rd2, -2, 3; shr.u64 %rd2, %rd2, 32; cvt.u32.u64 %r2, %rd2": 1<<32 - 1,
		"mul.wide.u32 %rd2, -2, 3; shr.u64 %rd2, %rd2, 32; cvt.u32.u64 %r2, %rd2": 2,
		"setp.ne.f32 %p1, " + nan + ", " + one + flag:                             0,
		"setp.ltu.f32 %p1, " + nan + ", " + one + flag:                            1,
		"setp.lt.s32 %p1, -1, 0" + flag:                                           1,
		"max.f32 %r2, " + nan + ", " + one:                                        0x3f800000,
		"cvt.sat.f32.f32 %r2, " + nan:                                             0,
		"cvt.rna.tf32.f32 %r2, 0fBF801000":                                        0xbf802000,
		"cvt.rna.tf32.f32 %r2, 0f3F800FFF":                                        0x3f800000,
		"ex2.approx.ftz.f32 %r2, 0fC3000000":                                      0,
		"fma.rm.f32 %r2, 0f80800000, " + one + ", " + one:                         0x3f7fffff,
		"shfl.sync.bfly.b32 %r2, %r0, 3, 31, -1":                                  6,
		"shfl.sync.up.b32 %r2, %r0, 6, 0, -1":                                     5,
		"shfl.sync.down.b32 %r2, %r0, 3, 6175, -1":                                5, // in segments of 8
		"shfl.sync.idx.b32 %r2|%p1, %r0, 2, 7199, -1":                             6, // in segments of 4
		"mov.u32 %r2, 0; mov.u32 %r3, %r0; A: add.s32 %r2, %r2, %r3; sub.s32 %r3, %r3, 1; setp.gt.s32 %p1, %r3, 0; @%p1 bra A": 15,
		"cp.async.ca.shared.global [%r1], [%rd0], 4, 0; cp.async.wait_all; ld.shared.u32 %r2, [%r1]":                           0,
	} {
		if words, err := launch(body+"; st.global.u32 [%rd0], %r2;", 1, warpSize, nil); err != nil || words[5] != want {
			t.Errorf("%s: got %x, %v; want %#x", body, words, err, want)
		}
	}
}

func TestFusedMultiplyAddRoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		// Few bits in the factors, and a small addend, put many sums beside a tie.
		a, b := float32(4096+random.IntN(4096)), float32(4096+random.IntN(4096))
		c := float32(math.Ldexp(random.Float64()-0.5, -random.IntN(60)))
		exact := new(big.Float).SetPrec(200).Mul(big.NewFloat(float64(a)), big.NewFloat(float64(b)))
		want, _ := exact.Add(exact, big.NewFloat(float64(c))).Float32()
		if got := floatFormulas["fma.rn"].compute(fromFloat(float64(a)), fromFloat(float64(b)), fromFloat(float64(c))); got != fromFloat(float64(want)) {
			t.Fatalf("%v·%v + %v is %v, want %v", a, b, c, toFloat(got), want)
		}
	}
}

// The second source is CUTLASS's description of SM80_16x8x8_F32TF32TF32F32_TN. It
// gives strides over (lane%4, lane/4) and a register number's bits, into a matrix
// whose first index varies fastest: A is 16 × k, B is 8 columns × k, and C 16 × 8.
func TestFragmentsAgreeWithCUTLASS(t *testing.T) {
	for lane := range warpSize {
		for i := range 4 {
			place := func(strides ...int) int {
				return lane%4*strides[0] + lane/4*strides[1] + i%2*strides[2] + i/2*strides[3]
			}
			rowA, kA := fragmentA(lane, i)
			kB, columnB := fragmentB(lane, i%2)
			rowC, columnC := fragmentC(lane, i)
			if rowA+16*kA != place(16, 1, 8, 64) || columnB+8*kB != place(8, 1, 32, 0) || rowC+16*columnC != place(32, 1, 16, 8) {
				t.Errorf("lane %d, register %d", lane, i)
			}
		}
	}
}

func TestCounters(t *testing.T) {
	for body, want := range map[string]string{
		"ld.global.u32 %r2, [%rd0];": "4 sectors for 128 bytes, 0 conflicts in 0",
		"ld.global.u32 %r2, [%rd1];": "1 sectors for 4 bytes, 0 conflicts in 0",
		"mul.wide.u32 %rd2, %r0, 8; add.s64 %rd2, %rd2, %rd1; st.global.u32 [%rd2], %r0;": "8 sectors for 128 bytes, 0 conflicts in 0",
		store + "bar.sync 0; ld.shared.u32 %r2, [s];":                                     "0 sectors for 0 bytes, 0 conflicts in 2",
		"mad.lo.s32 %r2, %r0, 4, %r1; st.shared.u32 [%r2], %r0;":                          "0 sectors for 0 bytes, 1 conflicts in 2",
		"mad.lo.s32 %r2, %r0, 4, %r1; st.shared.v2.u32 [%r2], {%r0, %r0};":                "0 sectors for 0 bytes, 0 conflicts in 2",
	} {
		var c Counters
		_, err := launch(body, 1, warpSize, &c)
		if got := fmt.Sprintf("%d sectors for %d bytes, %d conflicts in %d", c.Sectors, c.Bytes, c.Conflicts, c.Wavefronts); got != want || err != nil {
			t.Errorf("%s: got %s, %v", body, got, err)
		}
	}
}
