// Package ptx interprets PTX, so that tests can run the very kernels that are
// embedded, without a GPU. It follows NVIDIA's "Parallel Thread Execution ISA",
// and covers the instructions that nvcc makes from plain float32 code.
//
// It is stricter than a GPU. It refuses an instruction that it does not know,
// and stops at an access that is out of bounds or misaligned, a read of memory
// that nothing wrote, a race in shared memory or between blocks, and a barrier
// that not every thread reaches.
package ptx

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Module is a parsed file of PTX.
type Module struct {
	Version string // of the ISA
	Target  int    // the oldest architecture that it runs on, such as 70
	Kernels map[string]*Kernel
}

// A Kernel is an entry point, whose parameters are 64 bits each.
type Kernel struct {
	Name        string
	SharedBytes int
	maxThreads  int
	parameters  []string
	code        []instruction

	// Constants, symbols and special registers all get slots beside the declared registers.
	slots      map[string]int
	constants  map[int]uint64
	predicates map[int]bool
	labels     map[string]int
}

type instruction struct {
	line     int
	text     string
	guard    int // a predicate's slot, or -1
	negated  bool
	flow     flow
	run      func(w *warp, lanes mask)
	label    string
	members  int // the slot of a warp-wide instruction's mask, or -1 for the whole warp
	branchTo int
}

// flow is what an instruction means to the scheduler.
type flow int

const (
	straight flow = iota
	branch
	exit
	warpWide
	blockBarrier
)

// sharedBase keeps shared addresses away from 0, where a bug could land by luck.
const sharedBase = 1024

var (
	entryLine    = regexp.MustCompile(`^(?:\.visible )?\.entry (\w+)\(`)
	registerLine = regexp.MustCompile(`^\.reg \.(\w+) (%?\w+)(?:<(\d+)>)?;$`)
	sharedLine   = regexp.MustCompile(`^\.shared \.align (\d+) \.b8 (\w+)\[(\d+)\];$`)
	ignoredLine  = regexp.MustCompile(`^([{})]|\.pragma .*|\.minnctapersm .*|\.address_size 64|\.loc .*|\.file .*|)$`)
)

// Parse reads PTX laid out as nvcc writes it, a statement to a line.
func Parse(source string) (*Module, error) {
	m := &Module{Kernels: map[string]*Kernel{}}
	var k *Kernel
	for i, line := range strings.Split(source, "\n") {
		line, _, _ = strings.Cut(line, "//")
		line = strings.Join(strings.Fields(line), " ")
		var err error
		switch directive, value, _ := strings.Cut(line, " "); {
		case directive == ".section": // line information, which comes last
			return m, m.link()
		case ignoredLine.MatchString(line):
		case directive == ".version":
			m.Version = value
		case directive == ".target":
			m.Target, err = strconv.Atoi(strings.TrimPrefix(value, "sm_"))
		case entryLine.MatchString(line):
			k = newKernel(entryLine.FindStringSubmatch(line)[1])
			m.Kernels[k.Name] = k
		case k == nil:
			err = errors.New("unknown directive")
		default:
			err = k.parseLine(line, i+1)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %s: %w", i+1, line, err)
		}
	}
	return m, m.link()
}

func newKernel(name string) *Kernel {
	k := &Kernel{Name: name, maxThreads: 1024, slots: map[string]int{}, constants: map[int]uint64{}, predicates: map[int]bool{}, labels: map[string]int{}}
	for _, special := range specialRegisters {
		k.declare(special)
	}
	return k
}

// specialRegisters take the first slots, in this order.
var specialRegisters = []string{"%tid.x", "%ntid.x", "%ctaid.x", "%ctaid.y", "%nctaid.x", "%nctaid.y", "%laneid"}

// declare lets a name that is declared again, in a later scope, keep its slot.
func (k *Kernel) declare(name string) int {
	if _, ok := k.slots[name]; !ok {
		k.slots[name] = len(k.slots)
	}
	return k.slots[name]
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a pattern has matched it, or nothing
	return n
}

func (k *Kernel) parseLine(line string, lineNumber int) error {
	if match := registerLine.FindStringSubmatch(line); match != nil {
		if match[3] == "" {
			k.predicates[k.declare(match[2])] = match[1] == "pred"
		}
		for i := range number(match[3]) {
			k.predicates[k.declare(match[2]+strconv.Itoa(i))] = match[1] == "pred"
		}
	} else if match := sharedLine.FindStringSubmatch(line); match != nil {
		align := number(match[1])
		start := (k.SharedBytes + align - 1) / align * align
		k.constants[k.declare(match[2])], k.SharedBytes = uint64(sharedBase+start), start+number(match[3])
	} else if name, ok := strings.CutPrefix(line, ".param .u64 "); ok {
		k.parameters = append(k.parameters, strings.TrimSuffix(name, ","))
		k.declare(strings.TrimSuffix(name, ","))
	} else if limit, ok := strings.CutPrefix(line, ".maxntid "); ok {
		k.maxThreads = number(strings.TrimSuffix(limit, ", 1, 1"))
	} else if label, ok := strings.CutSuffix(line, ":"); ok {
		k.labels[label] = len(k.code)
	} else {
		return k.parseInstruction(line, lineNumber)
	}
	return nil
}

var operandPattern = regexp.MustCompile(`\{[^}]*\}|[^, ]+`)

func (k *Kernel) parseInstruction(line string, lineNumber int) error {
	in := instruction{line: lineNumber, text: line, guard: -1, members: -1}
	d := decoder{Kernel: k, instruction: &in}
	line = strings.TrimSuffix(line, ";")
	if guarded, ok := strings.CutPrefix(line, "@"); ok {
		var guard string
		guard, line, _ = strings.Cut(guarded, " ")
		guard, in.negated = strings.CutPrefix(guard, "!")
		in.guard = d.slot(guard)
	}
	opcode, operands, _ := strings.Cut(line, " ")
	d.operands = operandPattern.FindAllString(operands, -1)
	if !d.decode(opcode) {
		return errors.New("unknown instruction")
	}
	k.code = append(k.code, in)
	return d.err
}

func (m *Module) link() error {
	for _, k := range m.Kernels {
		k.code = append(k.code, instruction{text: "the kernel's end", guard: -1, flow: exit})
		for i := range k.code {
			if in := &k.code[i]; in.flow == branch {
				var ok bool
				if in.branchTo, ok = k.labels[in.label]; !ok {
					return fmt.Errorf("line %d: %s: unknown label", in.line, in.text)
				}
			}
		}
	}
	return nil
}

// A decoder turns one instruction's operands into slots, and keeps the first error.
type decoder struct {
	*Kernel
	*instruction
	operands []string
	err      error
}

func (d *decoder) fail(format string, arguments ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format, arguments...)
	}
}

func (d *decoder) expect(count int) {
	if len(d.operands) != count {
		d.fail("expected %d operands", count)
		d.operands = strings.Fields(strings.Repeat("0 ", count))
	}
}

func (d *decoder) slot(operand string) int {
	if slot, ok := d.slots[operand]; ok {
		return slot
	}
	value, err := strconv.ParseInt(strings.TrimSuffix(strings.Replace(operand, "0f", "0x", 1), "U"), 0, 64)
	if err != nil {
		d.fail("unknown operand %s", operand)
	}
	slot := d.declare(operand)
	d.constants[slot] = uint64(value)
	return slot
}

// vector returns the slots of "{a, b}", or of a single operand.
func (d *decoder) vector(operand string, count int) []int {
	names := strings.Split(strings.Trim(operand, "{}"), ",")
	if len(names) != count {
		d.fail("expected %d registers in %s", count, operand)
	}
	slots := make([]int, count)
	for i := range min(count, len(names)) {
		slots[i] = d.slot(strings.TrimSpace(names[i]))
	}
	return slots
}

// An address is "[base+offset]".
type address struct {
	base   int
	offset uint64
}

func (d *decoder) address(operand string) address {
	base, offset, hasOffset := strings.Cut(strings.Trim(operand, "[]"), "+")
	a := address{base: d.slot(base)}
	if hasOffset {
		a.offset = d.constants[d.slot(offset)]
	}
	return a
}
