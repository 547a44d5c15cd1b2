package ptx

import (
	"math"
	"strings"
)

func integerFormula(name string, t scalar) formula {
	binary := func(f func(a, b uint64) uint64) formula {
		return formula{2, func(a, b, _ uint64) uint64 { return t.truncate(f(a, b)) }}
	}
	switch name {
	case "add":
		return binary(func(a, b uint64) uint64 { return a + b })
	case "sub":
		return binary(func(a, b uint64) uint64 { return a - b })
	case "mul.lo":
		return binary(func(a, b uint64) uint64 { return a * b })
	case "mad.lo":
		return formula{3, func(a, b, c uint64) uint64 { return t.truncate(a*b + c) }}
	case "mul.wide":
		return formula{2, func(a, b, _ uint64) uint64 { return scalar{bits: 2 * t.bits}.truncate(t.extend(a) * t.extend(b)) }}
	case "div":
		return binary(t.divide)
	case "rem":
		return binary(func(a, b uint64) uint64 { return a - t.divide(a, b)*b })
	case "min":
		return binary(func(a, b uint64) uint64 { return choose(t.less(a, b), a, b) })
	case "max":
		return binary(func(a, b uint64) uint64 { return choose(t.less(a, b), b, a) })
	case "and":
		return binary(func(a, b uint64) uint64 { return a & b })
	case "or":
		return binary(func(a, b uint64) uint64 { return a | b })
	case "xor":
		return binary(func(a, b uint64) uint64 { return a ^ b })
	case "shl": // Go clamps a shift's count as PTX does
		return binary(func(a, b uint64) uint64 { return a << uint32(b) })
	case "shr":
		return binary(func(a, b uint64) uint64 {
			return choose(t.signed, uint64(int64(t.extend(a))>>uint32(b)), t.truncate(a)>>uint32(b))
		})
	case "not":
		return formula{1, func(a, _, _ uint64) uint64 { return t.truncate(^a) }}
	case "neg":
		return formula{1, func(a, _, _ uint64) uint64 { return t.truncate(-a) }}
	}
	return formula{}
}

// divide rounds toward zero.
func (s scalar) divide(a, b uint64) uint64 {
	switch a, b = s.extend(a), s.extend(b); {
	case b == 0:
		panic(fault("division by zero"))
	case s.signed:
		return uint64(int64(a) / int64(b))
	}
	return a / b
}

func toFloat(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }

// canonicalNaN is the NaN that arithmetic gives.
const canonicalNaN = 0x7fffffff

// fromFloat rounds to nearest. Rounding a float64 result of +, −, ×, ÷ or √ again does no harm.
func fromFloat(x float64) uint64 {
	if math.IsNaN(x) {
		return canonicalNaN
	}
	return uint64(math.Float32bits(float32(x)))
}

func unaryFloat(f func(float64) float64) formula {
	return formula{1, func(a, _, _ uint64) uint64 { return fromFloat(f(toFloat(a))) }}
}

func binaryFloat(f func(a, b float64) float64) formula {
	return formula{2, func(a, b, _ uint64) uint64 { return fromFloat(f(toFloat(a), toFloat(b))) }}
}

func flushing(f func(float64) float64) formula {
	flush := func(x float64) float64 { return choose(math.Abs(x) < 0x1p-126, math.Copysign(0, x), x) }
	return unaryFloat(func(x float64) float64 { return flush(f(flush(x))) })
}

func reciprocal(x float64) float64 { return 1 / x }

// ignoringNaN is how min and max treat a NaN: the other operand wins.
func ignoringNaN(f func(a, b float64) float64) formula {
	return binaryFloat(func(a, b float64) float64 { return f(choose(math.IsNaN(a), b, a), choose(math.IsNaN(b), a, b)) })
}

// The approximate instructions are exact here; a GPU's are within two units in the last place.
var floatFormulas = map[string]formula{
	"add":            binaryFloat(func(a, b float64) float64 { return a + b }),
	"sub":            binaryFloat(func(a, b float64) float64 { return a - b }),
	"mul":            binaryFloat(func(a, b float64) float64 { return a * b }),
	"div.rn":         binaryFloat(func(a, b float64) float64 { return a / b }),
	"min":            ignoringNaN(math.Min),
	"max":            ignoringNaN(math.Max),
	"abs":            unaryFloat(math.Abs),
	"neg":            unaryFloat(func(x float64) float64 { return -x }),
	"sqrt.rn":        unaryFloat(math.Sqrt),
	"rcp.rn":         unaryFloat(reciprocal),
	"rcp.approx.ftz": flushing(reciprocal),
	"ex2.approx":     unaryFloat(math.Exp2),
	"ex2.approx.ftz": flushing(math.Exp2),
	"fma.rn":         {3, func(a, b, c uint64) uint64 { return fromFloat(fusedToOdd(a, b, c)) }},
	"fma.rm": {3, func(a, b, c uint64) uint64 {
		sum := fusedToOdd(a, b, c)
		rounded := float32(sum)
		return fromFloat(float64(choose(float64(rounded) > sum, math.Nextafter32(rounded, float32(math.Inf(-1))), rounded)))
	}},
}

// fusedToOdd is a·b + c with its last bit set if it is inexact, so that rounding
// it to float32 is the same as rounding the exact sum once.
func fusedToOdd(a, b, c uint64) float64 {
	product, addend := toFloat(a)*toFloat(b), toFloat(c) // the product is exact
	sum := product + addend
	const belowFloat32 = 1<<28 - 1
	if math.Float64bits(sum)&belowFloat32 != 0 || math.IsInf(sum, 0) {
		return sum
	}
	part := sum - product
	if lost := (product - (sum - part)) + (addend - part); lost != 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

// conversion takes "cvt.modifiers.to" and the type converted from.
func conversion(name string, from scalar) formula {
	switch to, plain := scalars[strings.TrimPrefix(name, "cvt.")]; {
	case plain && !to.float && !from.float:
		return formula{1, func(a, _, _ uint64) uint64 { return to.truncate(from.extend(a)) }}
	case name == "cvt.rn.f32" && !from.float && from.bits <= 32:
		return formula{1, func(a, _, _ uint64) uint64 { return fromFloat(float64(int64(from.extend(a)))) }}
	case name == "cvt.sat.f32" && from.float:
		return unaryFloat(func(x float64) float64 { return choose(x > 0, min(x, 1), 0) })
	case name == "cvt.rna.tf32" && from.float: // to nearest, with ties away from zero
		return formula{1, func(a, _, _ uint64) uint64 {
			return choose(math.IsNaN(toFloat(a)), canonicalNaN, uint64(uint32(a))+1<<12) & tf32Bits
		}}
	}
	return formula{}
}

// tf32Bits are the sign, the exponent and ten bits of fraction.
const tf32Bits = 0xffffe000

// The outcomes of a comparison.
const (
	below = 1 << iota
	equal
	above
	unordered
)

var relations = map[string]int{
	"eq": equal, "ne": below | above, "lt": below, "le": below | equal, "gt": above, "ge": above | equal,
	"num": below | equal | above, "nan": unordered,
}

func comparison(name string, t scalar) formula {
	relation := strings.TrimPrefix(name, "setp.")
	accepted := relations[relation]
	if ordered, ok := strings.CutSuffix(relation, "u"); ok && t.float && relations[ordered] != 0 {
		accepted = relations[ordered] | unordered
	}
	if accepted == 0 {
		return formula{}
	}
	return formula{2, func(a, b, _ uint64) uint64 {
		outcome := choose(t.less(a, b), below, choose(t.less(b, a), above, equal))
		if x, y := toFloat(a), toFloat(b); t.float {
			outcome = choose(x < y, below, choose(x > y, above, choose(x == y, equal, unordered)))
		}
		return choose[uint64](outcome&accepted != 0, 1, 0)
	}}
}
