package local

import (
	"context"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/climatology"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/modes"
	"github.com/forecastd/forecastd/forecast/tile"
	"github.com/forecastd/forecastd/pod"
)

// A Result is the filters, and what their [Mixture] misses from each init that is learned from or held out.
// The errors come from the same pass as the fit, because building the features is half of its cost.
type Result struct {
	Filters *Filters
	Basis   *modes.Basis
	// By lead, over the held-out inits: the squared error, and the variance that was expected.
	HeldOut, Expected []float64

	onModes f32.Matrix // a row per mode, of each lead's series in turn
}

// OnModes returns the coefficients of the observation less the forecast at a lead: a row per mode,
// and a column per init from the reader's first step on. They are zero where it cannot be verified.
func (r *Result) OnModes(lead int) f32.Matrix {
	inits := r.onModes.Cols / len(r.HeldOut)
	return r.onModes.SliceCols((lead-1)*inits, lead*inits)
}

// Fit fits the filters and projects their errors on some modes, unless it has done so already.
func Fit(ctx context.Context, t *engine.Training, onto modes.Settings) (*Result, error) {
	return engine.Once(t.Inputs, onto, func() (*Result, error) {
		basis, err := modes.Fit(ctx, t, onto)
		if err != nil {
			return nil, err
		}
		return fit(ctx, t, basis)
	})
}

func fit(ctx context.Context, t *engine.Training, basis *modes.Basis) (*Result, error) {
	r, leads := t.Reader, t.Leads()
	lattice, err := latticeOf(ctx, t.Inputs)
	if err != nil {
		return nil, err
	}
	d := design{samples: r.Samples(), sums: RunningSums(r.Frame.Axis.Step, len(r.Observed(t.Steps)))}
	equations := tile.PerLane(r, func() *normalEquations { return newNormalEquations(d, t, lattice) })
	shared, err := sharedMoments(ctx, t, d, equations)
	if err != nil {
		return nil, err
	}
	features := len(d.features())
	filters := &Filters{
		design:    d,
		shared:    f32.New(leads, features),
		own:       f32.New(r.Mesh.Cells(), leads*features),
		variances: f32.New(r.Mesh.Cells(), leads*climatology.AnnualTerms),
	}
	if err := solve(filters.shared, mat.DenseCopyOf(shared)); err != nil {
		return nil, err
	}

	var trainers []*trainer
	for _, e := range equations {
		trainers = append(trainers, &trainer{
			Result: Result{
				Filters: filters, Basis: basis,
				HeldOut: make([]float64, leads), Expected: make([]float64, leads),
				onModes: f32.New(basis.Rank(), leads*e.series.Cols),
			},
			equations: e,
			shared:    shared,
			modes:     basis.On(r.Mesh),
			variances: newVarianceFitter(t, e.builder.inits),
			scratch:   mat.DenseCopyOf(shared),
			mixture:   f32.New(leads, features),
			errors:    f32.New(min(projectedCells, r.Mesh.Cells()), leads*e.series.Cols),
		})
	}
	err = t.Each(ctx, func(part *tile.Tile) error { return trainers[part.Lane].train(part) })
	for _, tr := range trainers {
		tr.project()
	}
	total := trainers[0].Result
	for _, other := range trainers[1:] {
		floats.Add(total.HeldOut, other.HeldOut)
		floats.Add(total.Expected, other.Expected)
		f32.AddScaled(total.onModes.Flat(), 1, other.onModes.Flat())
	}
	return &total, err
}

// projectedCells have their errors projected together. Each product passes over sums that are too large for a cache.
const projectedCells = 4 * tile.Cells

// A trainer fits the filters of one lane's cells, and adds up their errors.
type trainer struct {
	Result
	equations *normalEquations
	shared    *mat.Dense // moments
	modes     *pod.Basis
	variances *varianceFitter

	scratch *mat.Dense
	mixture f32.Matrix // of a cell's filters
	errors  f32.Matrix // of the pending cells
	pending field.Span // whose errors are not yet projected
}

func (tr *trainer) train(t *tile.Tile) error {
	e, leads := tr.equations, tr.mixture.Rows
	if tr.pending.To != t.Cells.From || tr.pending.Len()+t.Cells.Len() > tr.errors.Rows {
		tr.project()
		tr.pending.From = t.Cells.From
	}
	tr.pending.To = t.Cells.To
	for cell := range t.Cells.All() {
		e.accumulate(t, cell)
		own := f32.FromRow(tr.Filters.own.Row(cell), leads)
		if err := e.solveOwn(own, tr.shared, tr.scratch); err != nil {
			return err
		}
		copy(tr.mixture.Data, tr.Filters.shared.Data)
		for i := range leads {
			share := Mixture.ownShare(i + 1)
			f32.Scale(tr.mixture.Row(i), 1-share)
			f32.AddScaled(tr.mixture.Row(i), share, own.Row(i))
		}
		errors := f32.FromRow(tr.errors.Row(cell-tr.pending.From), leads)
		copy(errors.Data, e.targets.Flat())
		f32.Mul(errors, -1, tr.mixture, e.features, 1)
		tr.measure(errors, t.Mean.Gaps(cell), cell)
	}
	return nil
}

// project adds the errors of the pending cells to those on the modes.
func (tr *trainer) project() {
	if tr.pending.Len() > 0 {
		errors := tr.errors.SliceRows(0, tr.pending.Len())
		tr.modes.Projector(tr.pending.From, tr.pending.To).Add(blas32.General(tr.onModes), blas32.General(errors))
	}
}

// measure zeroes a cell's errors where they are unknown, and fits their variance.
func (tr *trainer) measure(errors f32.Matrix, gaps tile.Gaps, cell int) {
	builder := tr.equations.builder
	share := float64(builder.Reader.Mesh.Share[cell])
	for i := range errors.Rows {
		lead := i + 1
		gaps.ClearUnverified(errors.Row(i), builder.inits.From, lead)
		expected := tr.variances.fit(tr.Filters.Variances(lead).Row(cell), errors.Row(i), gaps, lead)
		later := errors.Row(i)[tr.variances.heldOut.From:tr.variances.heldOut.To]
		tr.HeldOut[i] += share * f32.Dot(later, later)
		tr.Expected[i] += share * expected
	}
}
