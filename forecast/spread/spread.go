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

// A replay holds the filters' errors, and 1 where they can be verified. Both have a column
// for each of [replayedInits], and are zero elsewhere.
type replay struct{ errors, verified engine.Output }

// replay makes the errors again and does not store them, so a restart does not change them. All that ask for them share them.
func (e *Errors) replay(ctx context.Context, r *engine.Run) (replay, error) {
	type key struct {
		*Errors
		*engine.Run
	}
	return engine.Once(r.Inputs, key{e, r}, func() (replay, error) {
		forecasts, err := e.filters.Start(ctx, r)
		inits := replayedInits(r)
		lastLearned := r.Reader.Frame.Axis.Index(e.trainedThrough)
		verified := r.Remembered(inits.Len(), func(dst f32.Matrix, t *tile.Tile, lead int) { t.MarkVerified(dst, inits.From, lead) })
		errors := r.Remembered(inits.Len(), func(dst f32.Matrix, t *tile.Tile, lead int) {
			observed := t.Mean.View(t.Cells, field.Span{From: inits.From + lead, To: inits.To + lead})
			forecasts.AddTo(dst, observed, -1, local.Mixture, t, inits.From, lead)
			if learned := min(inits.Len(), lastLearned+1-lead-inits.From); learned > 0 {
				for i := range dst.Rows {
					f32.Scale(dst.Row(i)[:learned], float32(math.Sqrt(float64(e.inflation[lead-1]))))
				}
			}
			f32.MulTo(dst.Flat(), dst.Data, verified(t, lead).Data)
		})
		return replay{errors, verified}, err
	})
}

// Start implements [engine.Predictor]. Each init's fitted variance is scaled by the ratio of
// squared error to expected variance, over the last inits that were verified by then.
func (e *Errors) Start(ctx context.Context, r *engine.Run) (engine.Forecaster, error) {
	replayed, err := e.replay(ctx, r)
	inits, wanted := replayedInits(r), r.Reader.Blocks(r.Inits)
	basis := r.Reader.Basis(inits).SliceRows(0, climatology.AnnualTerms)
	ones := slices.Repeat([]float32{1}, wanted.Len())
	type scratch struct {
		variances, squared, expected f32.Matrix
		sum                          f32.Combination
	}
	lanes := tile.PerLane(r.Reader, func() *scratch { return &scratch{} })
	return func(dst f32.Matrix, t *tile.Tile, lead int) {
		s, curves := lanes[t.Lane], t.Rows(e.filters.Variances(lead))
		s.variances = s.variances.Reuse(dst.Rows, inits.Len())
		s.squared = s.squared.Reuse(dst.Rows, inits.Len())
		s.expected = s.expected.Reuse(dst.Rows, inits.Len())
		f32.MulBlocks(s.variances, curves, basis, 0)

		errors := replayed.errors(t, lead)
		f32.MulTo(s.squared.Flat(), errors.Data, errors.Data)
		f32.MulTo(s.expected.Flat(), s.variances.Data, replayed.verified(t, lead).Data)
		sumRecalled(s.squared.Flat(), &s.sum)
		sumRecalled(s.expected.Flat(), &s.sum)

		first := wanted.From - inits.From
		oldest := first - lead - engine.Recall + 1
		for i := range dst.Rows {
			squared, expected := s.squared.Row(i)[oldest:][:wanted.Len()], s.expected.Row(i)[oldest:][:wanted.Len()]
			fitted := fittedInits * curves.Row(i)[0]
			f32.AddScaled(squared, fitted*e.inflation[lead-1], ones)
			f32.AddScaled(expected, fitted, ones)
			spreads := dst.Row(i)[:wanted.Len()]
			copy(spreads, s.variances.Row(i)[first:])
			f32.RootOfRatio(spreads, squared, expected)
		}
	}, err
}

// sumRecalled replaces each value by the sum of the [engine.Recall] that start with it, as far as there are so many.
// Summing short runs first takes a third of the additions.
func sumRecalled(values []float32, sum *f32.Combination) {
	const run = 4 // which divides Recall
	for shift := range run {
		sum.Add(1, values[shift:])
	}
	sum.Flush(values[:len(values)-run+1])
	for shift := 0; shift < engine.Recall; shift += run {
		sum.Add(1, values[shift:])
	}
	sum.Flush(values[:len(values)-engine.Recall+1])
}

// Basis returns the modes that the filters were fitted with.
func (e *Errors) Basis() *modes.Basis { return e.basis }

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
