// Package spread gives forecasts their standard deviations. The variance in a cell is the product of
//
//  1. the local filters' squared error in training, by lead and season;
//  2. the ratio of squared error to that variance over the cell's recent inits, shrunk towards the held-out ratio;
//  3. the model's held-out squared error over the local filters', which is greater where a predictor is missing.
//
// The first two are the [Errors] that all models share, and the last makes a [Scaled] of them.
// [Regions] gives the spread of a region's mean.
package spread

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/climatology"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/local"
	"github.com/forecastd/forecastd/forecast/modes"
	"github.com/forecastd/forecastd/forecast/stored"
	"github.com/forecastd/forecastd/forecast/tile"
)

// fittedInits is how many recent inits the fitted variance counts for. It was chosen on held-out training steps.
const fittedInits = 40

// Errors is a predictor of the standard deviation of [local.Mixture]'s error.
type Errors struct {
	filters   *local.Filters
	inflation []float32 // by lead: the held-out squared error over the fitted variance
	// trainedThrough is the last step that the filters learned from. Errors up to it are too small, and are inflated likewise.
	trainedThrough time.Time

	basis *modes.Basis
}

// replayedInits returns a run's inits and those before them whose errors it recalls, in whole blocks.
func replayedInits(r *engine.Run) field.Span {
	return r.Reader.Blocks(field.Span{From: r.Columns.From - r.WarmUp, To: r.Inits.To})
}

// replay returns the filters' errors, with a column for each of [replayedInits]. They are zero where they cannot be
// verified. They are replayed and not stored, so a restart does not change them. All that ask for them share them.
func (e *Errors) replay(ctx context.Context, r *engine.Run) (engine.Output, error) {
	type key struct {
		*Errors
		*engine.Run
	}
	return engine.Once(r.Inputs, key{e, r}, func() (engine.Output, error) {
		forecasts, err := e.filters.Start(ctx, r)
		inits := replayedInits(r)
		lastLearned := r.Reader.Frame.Axis.Index(e.trainedThrough)
		return r.Remembered(inits.Len(), func(dst f32.Matrix, t *tile.Tile, lead int) {
			learned := min(inits.Len(), max(0, lastLearned+1-lead-inits.From))
			for cell := range t.Cells.All() {
				errors := dst.Row(cell - t.Cells.From)
				copy(errors, t.Mean.Series(cell, inits.From+lead))
				forecasts.Add(errors, -1, local.Mixture, t, cell, inits.From, lead)
				f32.Scale(errors[:learned], float32(math.Sqrt(float64(e.inflation[lead-1]))))
				t.Mean.Gaps(cell).ClearUnverified(errors, inits.From, lead)
			}
		}), err
	})
}

// Start implements [engine.Predictor].
func (e *Errors) Start(ctx context.Context, r *engine.Run) (engine.Forecaster, error) {
	replayed, err := e.replay(ctx, r)
	inits := replayedInits(r)
	basis := r.Reader.Basis(inits).SliceRows(0, climatology.AnnualTerms)
	buffers := tile.PerLane(r.Reader, func() f32.Matrix { return f32.New(tile.Cells, inits.Len()) })
	return func(dst f32.Matrix, t *tile.Tile, lead int) {
		errors, variances := replayed(t, lead), buffers[t.Lane].SliceRows(0, dst.Rows)
		f32.MulBlocks(variances, t.Rows(e.filters.Variances(lead)), basis, 0)
		for cell := range t.Cells.All() {
			i := cell - t.Cells.From
			spreads := r.AtInits(dst.Row(i))
			copy(spreads, variances.Row(i)[r.Inits.From-inits.From:])

			recent := record{errors: errors.Row(i), variances: variances.Row(i), lead: lead}
			t.Mean.Gaps(cell).ClearUnverified(recent.variances, inits.From, lead)
			fitted := fittedInits * float64(e.filters.Variances(lead).Row(cell)[0])
			recent.scale(spreads, r.Inits.From-inits.From, fitted*float64(e.inflation[lead-1]), fitted)
		}
	}, err
}

// Basis returns the modes that the filters were fitted with.
func (e *Errors) Basis() *modes.Basis { return e.basis }

// A record holds by init a cell's errors at one lead, and the variances that were expected of them.
// Both are zero for a forecast that cannot be verified.
type record struct {
	errors, variances []float32
	lead              int
}

// scale turns the fitted variances of the inits from first on into standard deviations. Each is scaled by the ratio of
// squared error to expected variance, summed from the given starts over the last inits that were verified by then.
func (r record) scale(variances []float32, first int, squared, expected float64) {
	oldest := first - r.lead - engine.Recall + 1
	errors, expectations := r.errors[oldest:], r.variances[oldest:]
	for i, miss := range errors[:engine.Recall-1] {
		squared += float64(miss * miss)
		expected += float64(expectations[i])
	}
	newErrors, newExpectations := errors[engine.Recall-1:][:len(variances)], expectations[engine.Recall-1:][:len(variances)]
	for i, variance := range variances {
		squared += float64(newErrors[i] * newErrors[i])
		expected += float64(newExpectations[i])
		variances[i] = 0 // for a cell that never varies
		if squared > 0 && expected > 0 {
			variances[i] = float32(math.Sqrt(float64(variance * float32(squared/expected))))
		}
		squared -= float64(errors[i] * errors[i])
		expected -= float64(expectations[i])
	}
}

// Kind implements [stored.Part].
func (*Errors) Kind() string { return "errors" }

// Store implements [stored.Part].
func (e *Errors) Store(c *stored.Codec) {
	stored.Link(c, "filters", &e.filters)
	c.Value("inflation", &e.inflation)
	stored.Link(c, "basis", &e.basis)
	c.Matrix("covariances", new(f32.Matrix)) // which only earlier releases fill and use
	c.Optional("trained_through", &e.trainedThrough)
}

// Scaled is a predictor of the standard deviation of one model's error.
type Scaled struct {
	errors *Errors
	Calibration
}

// Start implements [engine.Predictor].
func (s *Scaled) Start(ctx context.Context, r *engine.Run) (engine.Forecaster, error) {
	outputs, err := r.Start(ctx, s.errors)
	scales := s.byInit(r)
	ones := slices.Repeat([]float32{1}, r.Inits.Len())
	return func(dst f32.Matrix, t *tile.Tile, lead int) {
		spreads := outputs[0](t, lead)
		for i := range dst.Rows {
			row := r.AtInits(dst.Row(i))
			f32.MulTo(row, scales.Row(lead-1), r.AtInits(spreads.Row(i)))
			f32.AddScaled(row, r.Climate.Resolution(t.Cells.From+i), ones)
		}
	}, err
}

// byInit returns the scales at a run's inits, a row per lead. They are wider where a predictor is missing.
func (s *Scaled) byInit(r *engine.Run) f32.Matrix {
	scales := f32.New(r.Leads(), r.Inits.Len())
	for i, scale := range s.scales {
		for init := range r.Inits.All() {
			square := float64(scale) * float64(scale)
			for j, extra := range s.missing {
				if r.Predictors[j].IsMissing(init - r.Reader.Window.From) {
					square += float64(extra[i])
				}
			}
			scales.Row(i)[init-r.Inits.From] = float32(math.Sqrt(square))
		}
	}
	return scales
}

// Kind implements [stored.Part].
func (*Scaled) Kind() string { return "spread" }

// Store implements [stored.Part].
func (s *Scaled) Store(c *stored.Codec) {
	stored.Link(c, "errors", &s.errors)
	c.Value("scales", &s.scales)
	c.Optional("missing", &s.missing)
}
