package kernels

import "math"

// A Rule is a kind of optimiser. Each follows PyTorch's formula.
type Rule int

// The rules.
const (
	SGD Rule = iota
	AdaGrad
	AdaDelta
	Adam
)

// States is the number of accumulators that the rule keeps for each weight.
func (r Rule) States() int { return min(int(r), 2) }

// An Optimiser is a rule and its settings.
type Optimiser struct {
	Rule           Rule
	Rate           float64
	Epsilon        float64
	Decay1, Decay2 float64 // Adam's β₁ and β₂; AdaDelta's ρ is Decay1
	L2             float64 // adds L2·weight to the gradient
	Averaging      float64 // the decay of the moving average of the weights
}

// Update is one optimiser step on one parameter.
//
// A sparse step touches only Rows. Each first catches up on the steps that it
// sat out, which makes SGD, AdaGrad, AdaDelta and the average exactly what a
// dense step with zero gradients gives. Adam's moments decay in the same way,
// but an idle row does not coast on its momentum; nor does L2 shrink it.
type Update struct {
	Optimiser
	Step          int // counted from 1
	Weights       Buffer
	Gradient      Buffer // of all the weights, or of Rows
	First, Second Buffer // as many as the rule's States
	Average       Buffer // optional

	Columns  int
	Rows     Buffer // optional: distinct row numbers
	LastStep Buffer // with Rows: when each row was last updated, as an int32
}

// Coefficients is an Optimiser reduced to the factors of one step.
// The order of the fields is known to the assembly.
type Coefficients[T float32 | float64] struct {
	Rate, L2, Epsilon T
	Decay1, Gain1     T // first = Decay1·first + Gain1·term
	Decay2, Gain2     T // likewise for second
	Idle              T // how far AdaDelta's second decayed before this step
	Negligible        T // accumulators below it are zeroed: subnormals are slow
	// Before the step, average = AverageIdle·average + (1−AverageIdle)·weights.
	AverageIdle T
}

// CoefficientsAt returns the factors for weights that sat out the idle steps before u.Step.
func CoefficientsAt[T float32 | float64](u *Update, idle int) Coefficients[T] {
	c := Coefficients[T]{
		Rate: T(u.Rate), L2: T(u.L2), Epsilon: T(u.Epsilon),
		Negligible: 1e-30, AverageIdle: T(power(u.Averaging, idle)),
	}
	switch u.Rule {
	case SGD:
	case AdaGrad:
		c.Decay1, c.Gain1 = 1, 1
	case AdaDelta:
		decayed := power(u.Decay1, idle)
		c.Decay1, c.Gain1, c.Idle = T(decayed*u.Decay1), T(1-u.Decay1), T(decayed)
		c.Decay2, c.Gain2 = c.Decay1, c.Gain1
	case Adam:
		correction := math.Sqrt(1 - power(u.Decay2, u.Step))
		c.Rate, c.Epsilon = T(u.Rate*correction/(1-power(u.Decay1, u.Step))), T(u.Epsilon*correction)
		c.Decay1, c.Gain1 = T(power(u.Decay1, idle+1)), T(1-u.Decay1)
		c.Decay2, c.Gain2 = T(power(u.Decay2, idle+1)), T(1-u.Decay2)
	}
	return c
}

// AverageFactors returns a and b such that a·average + b·weights is the
// corrected average of a row that has been idle for that many steps.
func (u *Update) AverageFactors(idle int) (a, b float64) {
	if u.Step == 0 {
		return 0, 1
	}
	kept, total := power(u.Averaging, idle), 1-power(u.Averaging, u.Step)
	return kept / total, (1 - kept) / total
}

// power returns baseⁿ for a base in [0, 1], and 0 once that stops mattering.
func power(base float64, n int) float64 {
	result := 1.0
	for ; n > 0; n >>= 1 {
		if n&1 == 1 {
			result *= base
		}
		if base *= base; n > 1 && base < 1e-25 {
			return 0
		}
	}
	return result
}

// Step applies the rule to weights in host memory. It is the rule's definition.
func (c *Coefficients[T]) Step(rule Rule, weights, gradient, first, second []T) {
	for i := range weights {
		direction := gradient[i] + c.L2*weights[i]
		switch g := direction; rule {
		case SGD:
		case AdaGrad:
			direction = g / (sqrt(c.blend(&first[i], c.Decay1, c.Gain1*g*g)) + c.Epsilon)
		case AdaDelta:
			gradients := c.blend(&first[i], c.Decay1, c.Gain1*g*g)
			direction = g * sqrt((c.Idle*second[i]+c.Epsilon)/(gradients+c.Epsilon))
			c.blend(&second[i], c.Decay2, c.Gain2*direction*direction)
		case Adam:
			mean := c.blend(&first[i], c.Decay1, c.Gain1*g)
			direction = mean / (sqrt(c.blend(&second[i], c.Decay2, c.Gain2*g*g)) + c.Epsilon)
		}
		weights[i] -= c.Rate * direction
	}
}

func (c *Coefficients[T]) blend(state *T, decay, term T) T {
	*state = decay**state + term
	if -c.Negligible < *state && *state < c.Negligible {
		*state = 0
	}
	return *state
}

func sqrt[T float32 | float64](x T) T { return T(math.Sqrt(float64(x))) }
