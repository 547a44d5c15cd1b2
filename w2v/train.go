package w2v

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valence-ml/valence/internal/memory"
	"github.com/valence-ml/valence/internal/simd"
	"github.com/valence-ml/valence/text/corpus"
)

// A job is a stretch of tokens. Jobs are cut by size, so a corpus that is one
// endless line trains like any other, and are taken in a new order at each epoch.
type job struct {
	store      *corpus.Store
	first, end int
}

const jobTokens = 1 << 14

// A model is what the threads share.
type model struct {
	Options
	*lexicon
	simd      simd.Set
	in, out   simd.Matrix // with spare rows after the words', for each thread
	negatives aliasTable
	tree      *huffmanTree

	began    time.Time
	total    int64
	read     atomic.Int64
	progress sync.Mutex
}

// Train learns a vector for each frequent word of a corpus.
func Train(ctx context.Context, c *corpus.Corpus, o Options) (*Vectors, error) {
	m, err := newModel(c, o)
	if err != nil {
		return nil, err
	}
	var jobs []job
	for _, store := range c.Parts {
		m.total += int64(store.Tokens()) * int64(o.Epochs)
		// A small corpus gets smaller jobs, or the rate would fall in a few big steps.
		size := min(jobTokens, max(store.Tokens()/64, 256))
		for first := 0; first < store.Tokens(); first += size {
			jobs = append(jobs, job{store, first, min(first+size, store.Tokens())})
		}
	}
	learners := make([]*learner, m.Threads)
	for i := range learners {
		learners[i] = newLearner(m, i)
	}
	m.began = time.Now()
	random := rand.New(rand.NewPCG(o.Seed, 1))
	for epoch := 1; epoch <= o.Epochs; epoch++ {
		random.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
		loss := m.epoch(ctx, learners, jobs)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !(loss < divergedLoss*float64(o.Negative+1)) {
			return nil, errDiverged
		}
		m.report(Progress{Epoch: epoch, Loss: loss})
	}
	return m.vectors()
}

// divergedLoss is far above the loss of untrained vectors, for each output.
const divergedLoss = 100

var errDiverged = errors.New("word2vec diverged; lower its rate")

func newModel(c *corpus.Corpus, o Options) (m *model, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	m = &model{Options: o}
	m.Threads = cmp.Or(max(o.Threads, 0), runtime.GOMAXPROCS(0))
	if m.simd, err = simd.Select(); err != nil {
		return nil, err
	}
	if m.lexicon, err = newLexicon(c, o); err != nil {
		return nil, err
	}
	if o.Hierarchical {
		m.tree = newHuffmanTree(m.counts)
	} else {
		m.negatives = newAliasTable(m.counts)
	}

	// Whole cache lines for each row, so that two threads never share one by accident.
	rows, stride := len(m.counts)+spareRows*m.Threads, (o.Dimension+15)&^15
	m.in = simd.Matrix{Data: memory.Aligned[float32](rows * stride), Stride: stride}
	m.out = simd.Matrix{Data: memory.Aligned[float32](rows * stride), Stride: stride}
	random := rand.New(rand.NewPCG(o.Seed, 0))
	for word := range m.counts {
		row := m.in.Row(word, o.Dimension)
		for i := range row {
			row[i] = (2*random.Float32() - 1) / float32(o.Dimension)
		}
	}
	return m, nil
}

func (m *model) epoch(ctx context.Context, learners []*learner, jobs []job) (meanLoss float64) {
	var next atomic.Int64
	var group sync.WaitGroup
	for _, l := range learners {
		l.loss, l.measured = 0, 0
		group.Go(func() {
			for i := next.Add(1) - 1; int(i) < len(jobs) && ctx.Err() == nil; i = next.Add(1) - 1 {
				const lastRate = 0.004 // as a share of the first
				left := 1 - float64(m.read.Load())/float64(m.total)
				l.learn(jobs[i], float32(m.Rate*(lastRate+(1-lastRate)*left)))
				m.read.Add(int64(jobs[i].end - jobs[i].first))
				m.report(Progress{})
			}
		})
	}
	group.Wait()
	loss, measured := 0.0, 0
	for _, l := range learners {
		loss, measured = loss+l.loss, measured+l.measured
	}
	return loss / float64(max(measured, 1))
}

func (m *model) report(p Progress) {
	if m.OnProgress != nil && m.progress.TryLock() {
		defer m.progress.Unlock()
		p.Tokens, p.Total = m.read.Load(), m.total
		p.Rate = float64(p.Tokens) / max(time.Since(m.began).Seconds(), 1e-9)
		m.OnProgress(p)
	}
}

// vectors closes up the rows in place.
func (m *model) vectors() (*Vectors, error) {
	v := &Vectors{Words: m.words, Dimension: m.Dimension, Data: m.in.Data[:len(m.counts)*m.Dimension]}
	for word := range m.counts {
		copy(v.Row(int32(word)), m.in.Row(word, m.Dimension))
	}
	if slices.ContainsFunc(v.Data, notFinite) {
		return nil, errDiverged
	}
	return v, nil
}

func notFinite(x float32) bool { return !(-math.MaxFloat32 <= x && x <= math.MaxFloat32) }
