package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"gonum.org/v1/gonum/floats"
)

// A Learner fits a source on any subset of the rows that it was made from, and returns its packed weights.
type Learner func(ctx context.Context, train []int) ([]byte, error)

// Regression returns the learner of a logistic regression from rows' vectors to their classes. It is multinomial,
// and each row has one class, unless rows can have several: then each class's logit is its own log odds.
func Regression(ctx context.Context, vector func(row int) evidence.Vector, want [][]int, classes int, several bool) (Learner, error) {
	// The limits keep a stored prompt in step with its data, and under a few megabytes.
	const leastFeatures, featuresPerRow, mostFeatures, mostWeights = 8000, 20, 60_000, 1_000_000
	const candidates = 10 // for each place in a fit
	holders := map[uint32]int32{}
	for i := range want {
		if !goesOn(ctx, i, 2*len(want)) {
			return nil, context.Cause(ctx)
		}
		for _, feature := range vector(i).Features {
			holders[feature]++
		}
	}
	limit := max(leastFeatures, min(featuresPerRow*len(want), mostFeatures, mostWeights/classes))
	features, index := vocabulary(holders, candidates*limit)
	d := design{
		features: features, mean: make([]float64, len(features)), scale: make([]float64, len(features)), common: make([]bool, len(features)),
		limit: limit, rows: make([][]entry, len(want)), want: want, classes: classes, several: several,
	}
	common := features
	if len(features) > limit {
		common, _ = vocabulary(holders, limit/2)
	}
	for _, feature := range common {
		d.common[index[feature]] = true
	}
	n := float64(len(want))
	for i := range want { // vectors are made again rather than kept, since most of a long row's features are rare
		if !goesOn(ctx, len(want)+i, 2*len(want)) {
			return nil, context.Cause(ctx)
		}
		v := vector(i)
		var row []entry
		for j, feature := range v.Features {
			at, ok := index[feature]
			if !ok {
				continue
			}
			if row = append(row, entry{at, v.Values[j]}); int(holders[feature]) == len(want) {
				d.mean[at] += float64(v.Values[j]) / n
			}
		}
		d.rows[i] = slices.Clone(row)
	}
	for at, feature := range features {
		d.scale[at] = 1 + math.Log((1+n)/float64(1+holders[feature]))
	}
	return func(ctx context.Context, train []int) ([]byte, error) { return d.subset(ctx, train).fit(ctx) }, nil
}

func (d design) fit(ctx context.Context) ([]byte, error) {
	r := evidence.Regression{Features: d.features, Cells: make([]float64, 0, 2*d.classes*len(d.features))}
	weights, biases := d.solve(ctx)
	centroids, likeness := d.centroids(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for at := range int32(len(d.features)) {
		w := d.of(weights, at)
		floats.Scale(d.scale[at], w)
		floats.AddScaled(biases, -d.mean[at], w)
		r.Cells = append(append(r.Cells, w...), d.of(centroids, at)...)
	}
	const unfamiliar = 0.02
	if r.Biases = biases; len(likeness) > 0 {
		r.Floor, r.Usual = floorOf(likeness, unfamiliar)
	}
	return r.Pack(), nil
}

// solve minimises the penalised log loss by stochastic dual coordinate ascent
// (Shalev-Shwartz and Zhang, 2013). Unlike L-BFGS, it holds one copy of the weights.
func (d design) solve(ctx context.Context) (weights, biases []float64) {
	const (
		c          = 20  // the inverse of the penalty
		biasSquare = 0.1 // the square of the constant feature whose weights are the biases
		curvature  = 1. / 3
		negligible = 1e-3
	)
	weights, biases = make([]float64, len(d.features)*d.classes), make([]float64, d.classes)
	duals, step := make([]float64, len(d.rows)*d.classes), make([]float64, d.classes)
	random := rand.New(rand.NewPCG(uint64(len(d.rows)), 1))
	epochs := d.epochs()
	for epoch := range epochs {
		for i, row := range random.Perm(len(d.rows)) {
			if i%64 == 0 && !goesOn(ctx, epoch, epochs) {
				return weights, biases
			}
			dual := d.of(duals, int32(row))
			copy(step, biases)
			for _, e := range d.rows[row] {
				floats.AddScaled(step, d.value(e), d.of(weights, e.at))
			}
			d.toProbabilities(step)
			for _, class := range d.want[row] {
				step[class]--
			}
			rate := 1 / (1 + c*curvature*(d.squaredNorm(row)+biasSquare))
			for class, excess := range step {
				step[class] = -(c*excess + dual[class]) * rate
			}
			if floats.Norm(step, math.Inf(1)) < negligible {
				continue
			}
			floats.Add(dual, step)
			floats.AddScaled(biases, biasSquare, step)
			for _, e := range d.rows[row] {
				floats.AddScaled(d.of(weights, e.at), d.value(e), step)
			}
		}
	}
	return weights, biases
}

// epochs returns how often the rows are gone through. Many rows need fewer turns each.
func (d design) epochs() int {
	const least, most, enoughSteps = 4, 20, 60_000
	return max(least, min(most, enoughSteps/max(1, len(d.rows))))
}

func (d design) toProbabilities(logits []float64) {
	if !d.several {
		softmax(logits)
		return
	}
	for i, logit := range logits {
		logits[i] = evidence.Sigmoid(logit)
	}
}

// negligibleLogOdds are those below which a fit takes a probability for zero, which saves it most of its time.
const negligibleLogOdds = -18

// softmax turns logits into probabilities in place, and returns the log of their sum.
func softmax(logits []float64) float64 {
	highest, sum := floats.Max(logits), 0.0
	for i, logit := range logits {
		if logits[i] = 0; logit-highest >= negligibleLogOdds {
			logits[i] = math.Exp(logit - highest)
			sum += logits[i]
		}
	}
	floats.Scale(1/sum, logits)
	return highest + math.Log(sum)
}

// centroids returns each class's mean vector, of unit length, and for up to 2,000 rows,
// the cosine with the nearest of them as they would be without that row.
func (d design) centroids(ctx context.Context) (centroids, likeness []float64) {
	const mostProbes = 2000
	centroids = make([]float64, len(d.features)*d.classes)
	for row := 0; row < len(d.rows) && ctx.Err() == nil; row++ {
		for _, e := range d.rows[row] {
			for _, class := range d.want[row] {
				if d.common[e.at] { // the others were chosen by these very rows, which would look too familiar
					d.of(centroids, e.at)[class] += float64(e.value)
				}
			}
		}
	}
	squares := make([]float64, d.classes)
	for i, sum := range centroids {
		squares[i%d.classes] += sum * sum
	}
	norm := func(square float64) float64 { return math.Sqrt(max(square, 1e-6)) }
	for row := 0; row < len(d.rows) && ctx.Err() == nil; row += len(d.rows)/mostProbes + 1 {
		dots, own := make([]float64, d.classes), 0.0
		for _, e := range d.rows[row] {
			if d.common[e.at] {
				floats.AddScaled(dots, float64(e.value), d.of(centroids, e.at))
				own += float64(e.value) * float64(e.value)
			}
		}
		nearest := math.Inf(-1)
		for class, dot := range dots {
			if slices.Contains(d.want[row], class) {
				nearest = max(nearest, (dot-own)/norm(squares[class]-2*dot+own))
			} else {
				nearest = max(nearest, dot/norm(squares[class]))
			}
		}
		likeness = append(likeness, nearest)
	}
	for i := range centroids {
		centroids[i] /= norm(squares[i%d.classes])
	}
	return centroids, likeness
}
