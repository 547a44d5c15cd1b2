package cuda

// Each struct here has the layout of its namesake in src. A uint64 is an address, or 0.

type copyArguments struct {
	to, from uint64
	bytes    int64
}

type formula int32

const (
	mapFormula formula = iota
	mapBackwardFormula
	combineFormula
	affineFormula
	dropoutFormula
)

type elementwiseArguments struct {
	out, first, second, third uint64
	count                     int64
	formula                   formula
	choice                    int32
	scale, shift              float32
	counter, key              uint32
	threshold                 int32
}

type gatherArguments struct {
	out, table, ids uint64
	rows, columns   int32
}

type sumGroupsArguments struct {
	out, in, starts, members         uint64
	groups, columns, rows, groupSize int32
}

type normalisation int32

const (
	softmax normalisation = iota
	softmaxBackward
	crossEntropy
	crossEntropyBackward
)

type normaliseArguments struct {
	out, in, gradient, weights, labels uint64
	rows, columns                      int32
	what                               normalisation
}

type slideArguments struct {
	in, out                       uint64
	count, width, stride, padding int32
}

type planArguments struct {
	slide                 slideArguments
	ids, sources, targets uint64
}

type poolArguments struct {
	slide                 slideArguments
	wide, pooled, winners uint64
	channels, rectify     int32
}

type productArguments struct {
	c, a, b, bias, rowMap  uint64
	m, n, k, taps          int32
	tileColumns, slabDepth int32
}

type updateArguments struct {
	weights, gradient, first, second, average, rows, lastStep uint64
	count                                                     int64
	columns, step, rule                                       int32

	rate, l2, epsilon, decay1, gain1, decay2, gain2, negligible, averaging float32
	log2Decay1, log2Decay2, log2Averaging                                  float32
}

type averagedArguments struct {
	out, weights, average, lastStep uint64
	rows, columns, step             int32
	log2Averaging, correction       float32
}
