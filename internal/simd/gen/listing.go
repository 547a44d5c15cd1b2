package main

import (
	"fmt"
	"slices"
	"strings"
)

// A listing is one arm64 function, in virtual registers. avo has no arm64.
type listing struct {
	lines  []line
	labels map[string]int
	loops  [][2]int // the lines of each backward jump's target and of the jump
	count  int      // of the virtual registers
}

// A line's operands are virtual registers and vectors. print gets their real numbers.
type line struct {
	operands []any
	print    func(numbers []any) string
}

// emit takes a format whose operands may also be plain values.
func (l *listing) emit(format string, operands ...any) {
	l.lines = append(l.lines, line{operands, func(numbers []any) string { return "\t" + fmt.Sprintf(format, numbers...) }})
}

func (l *listing) label(name string) {
	l.labels[name] = len(l.lines)
	l.lines = append(l.lines, line{print: func([]any) string { return "\n" + name + ":" }})
}

func (l *listing) branch(mnemonic, label string) {
	if target, backward := l.labels[label]; backward {
		l.loops = append(l.loops, [2]int{target, len(l.lines)})
	}
	l.emit("%s %s", mnemonic, label)
}

// lastUses finds the line after which each register is dead. One that is set
// before a loop and used in it lives to the loop's end.
func (l *listing) lastUses() map[any]int {
	first, last := map[any]int{}, map[any]int{}
	for i, line := range l.lines {
		for _, operand := range line.operands {
			if _, seen := first[operand]; !seen {
				first[operand] = i
			}
			last[operand] = i
		}
	}
	for _, loop := range l.loops {
		for operand := range last {
			if first[operand] < loop[0] && last[operand] >= loop[0] {
				last[operand] = max(last[operand], loop[1])
			}
		}
	}
	return last
}

// String allocates the registers, by linear scan.
func (l *listing) String() string {
	// R18 is the platform's, and those from R26 on are Go's.
	general, vectors := make([]any, 26), make([]any, 32)
	const reserved = 18
	last := l.lastUses()
	var text strings.Builder
	for i, line := range l.lines {
		numbers := slices.Clone(line.operands)
		for j, operand := range line.operands {
			holders, skipped := vectors, -1
			if _, ok := operand.(register); ok {
				holders, skipped = general, reserved
			} else if _, ok := operand.(vector); !ok {
				continue
			}
			number := slices.Index(holders, operand)
			for free := 0; number < 0; free++ { // a routine that does not fit runs off the end
				if free != skipped && (holders[free] == nil || last[holders[free]] < i) {
					number, holders[free] = free, operand
				}
			}
			numbers[j] = number
		}
		text.WriteString(line.print(numbers) + "\n")
	}
	return text.String()
}
