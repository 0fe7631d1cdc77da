package local

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/tile"
	"github.com/forecastd/forecastd/internal/numeric/linalg"
)

// These were chosen on held-out training steps of weekly, monthly and daily fields.
const (
	sharedCells = 400 // are sampled for the shared filter
	sharedSteps = 300 // is what the shared filter counts for in each cell's own

	// Later years stray from the normals in a way that the years which defined them cannot. So
	// filters are fitted as if anomalies had a lasting offset, with this share of their variance.
	offsetVariance = 0.25
)

// productInits are multiplied at a time. OpenBLAS takes a product of that size without first copying its factors.
const productInits = 1024

// normalEquations are those of one cell's regression.
type normalEquations struct {
	builder *featureBuilder
	learned int // how many of the first inits are learned from

	// series has a column for every init that is learned from or held out, and a row per feature, then per lead.
	series, features, targets f32.Matrix
	levels                    []float32  // of each row of series, where the anomaly is 1
	moments                   f32.Matrix // inner products of the features with the rows of series
}

func newNormalEquations(d design, t *engine.Training, l *lattice) *normalEquations {
	from := t.Reader.Steps.From
	inits := field.Span{From: from, To: from + f32.Padded(max(t.Steps.To, t.HeldOut.To)-from)}
	features := d.features()
	series := f32.New(len(features)+t.Leads(), inits.Len())
	levels := make([]float32, series.Rows)
	field.Fill(levels, 1)
	for i, f := range features {
		levels[i] = f.level
	}
	return &normalEquations{
		builder:  newFeatureBuilder(d, t.Inputs, l, inits),
		learned:  t.Inits().Len(),
		series:   series,
		features: series.SliceRows(0, len(features)),
		targets:  series.SliceRows(len(features), series.Rows),
		levels:   levels,
		moments:  f32.New(len(features), series.Rows),
	}
}

// accumulate sets up the equations of a cell. Where a target is missing, damped
// persistence stands in, so that one gap does not cost every init before it.
func (e *normalEquations) accumulate(t *tile.Tile, cell int) {
	e.builder.build(e.features, t, cell)
	from := e.builder.inits.From
	values := t.Mean.Series(cell, from)
	for i, damping := range e.builder.Climate.Damping.Row(cell) {
		lead, target := i+1, e.targets.Row(i)
		copy(target, values[lead:])
		for _, gap := range t.Mean.Gaps(cell).Within(from+lead, from+lead+e.learned) {
			init := int(gap) - from - lead
			target[init] = damping * values[init]
		}
	}
	clear(e.moments.Data)
	for _, inits := range (field.Span{To: e.learned}).Split(productInits) {
		f32.AddInnerProducts(e.moments, e.features.SliceCols(inits.From, inits.To), e.series.SliceCols(inits.From, inits.To))
	}
	offset := offsetVariance * e.moments.Data[0]
	for i, level := range e.levels[:e.moments.Rows] {
		f32.AddScaled(e.moments.Row(i), offset*level, e.levels)
	}
}

// sharedMoments returns the area mean of the moments of a sample of the cells, per init, with the features' ridges.
func sharedMoments(ctx context.Context, t *engine.Training, d design, lanes []*normalEquations) (*mat.Dense, error) {
	mesh, inits := t.Reader.Mesh, float64(t.Inits().Len())
	cells := mesh.SampleCells(sharedCells)
	var area float64
	for _, cell := range cells {
		area += float64(mesh.Share[cell])
	}
	sums := tile.PerLane(t.Reader, func() *mat.Dense { return mat.NewDense(lanes[0].moments.Rows, lanes[0].moments.Cols, nil) })
	err := t.Each(ctx, func(part *tile.Tile) error {
		e := lanes[part.Lane]
		for i := range part.Find(cells).All() {
			e.accumulate(part, cells[i])
			e.moments.AddTo(sums[part.Lane], float64(mesh.Share[cells[i]])/(area*inits))
		}
		return nil
	})
	moments := tile.Total(sums)
	for i, f := range d.features() {
		moments.Set(i, i, moments.At(i, i)*(1+f.penalty/inits))
	}
	return moments, err
}

// solveOwn sets filter to the cell's own, shrunk towards the shared one. It overwrites scratch.
func (e *normalEquations) solveOwn(filter f32.Matrix, shared, scratch *mat.Dense) error {
	const leastWeight = 1e-3 // gives a cell that never varies the shared filter
	relativeVariance := float64(e.moments.Data[0]) / float64(e.learned) / (shared.At(0, 0) + tiny)
	floats.ScaleTo(scratch.RawMatrix().Data, sharedSteps*relativeVariance+leastWeight, shared.RawMatrix().Data)
	e.moments.AddTo(scratch, 1)
	return solve(filter, scratch)
}

// tiny keeps a division by a variance finite.
const tiny = 1e-100

// solve sets filter, a row per lead, from the equations that moments holds side by side. It overwrites them.
func solve(filter f32.Matrix, moments *mat.Dense) error {
	const (
		roundingRidge = 2e-5 // of each feature's variance: covers float32's rounding of the moments
		absentRidge   = 1e-9 // of the anomaly's variance: covers features that are always zero
	)
	features, columns := moments.Dims()
	gram, weights := linalg.Columns(moments, 0, features), linalg.Columns(moments, features, columns)
	floor := absentRidge*gram.At(0, 0) + tiny
	for i := range features {
		gram.Set(i, i, gram.At(i, i)*(1+roundingRidge)+floor)
	}
	var factor linalg.Cholesky
	if err := factor.FactorJittered(gram); err != nil {
		return err
	}
	factor.Solve(weights)
	for i := range features {
		for lead, weight := range weights.RawRowView(i) {
			filter.Data[lead*filter.Stride+i] = float32(weight)
		}
	}
	return nil
}
