// Package local forecasts each cell as a weighted sum of features of its own
// recent past and its surroundings:
//
//	a(i, t+h) = w(i, h)·f(i, t)
//
// The weights come from two ridge regressions: one shared by all cells, and the cell's
// own, which is shrunk towards it. Most of forecastd's skill comes from here.
package local

import (
	"context"
	"math"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/climatology"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/modes"
	"github.com/forecastd/forecastd/forecast/stored"
	"github.com/forecastd/forecastd/forecast/tile"
)

// A Model is one of the filters, or their mixture.
type Model string

// The models.
const (
	Shared  Model = "shared"
	Own     Model = "own"
	Mixture Model = "mixture"
)

// OwnShare returns the weight of a cell's own filter in the [Mixture]. The errors of longer
// leads overlap more, and so leave a cell less to go on. It was chosen on held-out training steps.
func OwnShare(lead int) float64 {
	const atFirstLead = 0.6
	return atFirstLead / math.Cbrt(float64(lead))
}

// SharedShare returns the weight of the shared filter in the [Mixture].
func SharedShare(lead int) float64 { return 1 - OwnShare(lead) }

func (m Model) ownShare(lead int) float32 {
	switch m {
	case Shared:
		return 0
	case Own:
		return 1
	default:
		return float32(OwnShare(lead))
	}
}

// Filters are the fitted weights.
type Filters struct {
	design    design
	shared    f32.Matrix // a row per lead
	own       f32.Matrix // per cell, the rows of a filter like the shared one
	variances f32.Matrix // per cell, by lead, the annual curve of the mixture's error variance at the init's season
}

// Variances returns a row per cell, of the weights of the first seasonal terms in the [Mixture]'s error variance.
func (f *Filters) Variances(lead int) f32.Matrix {
	return f.variances.SliceCols((lead-1)*climatology.AnnualTerms, lead*climatology.AnnualTerms)
}

// A Predictor is a fitted [Model].
type Predictor struct {
	model   Model
	filters *Filters
}

// Fit implements [engine.Model].
func (m Model) Fit(ctx context.Context, t *engine.Training) (engine.Predictor, error) {
	fit, err := Fit(ctx, t, modes.Default)
	if err != nil {
		return nil, err
	}
	return &Predictor{model: m, filters: fit.Filters}, nil
}

// Start implements [engine.Predictor].
func (p *Predictor) Start(ctx context.Context, r *engine.Run) (engine.Forecaster, error) {
	forecasts, err := p.filters.Start(ctx, r)
	columns := r.Reader.Blocks(r.Inits).Len()
	return func(dst f32.Matrix, t *tile.Tile, lead int) {
		forecasts.AddTo(dst.SliceCols(0, columns), r.Normals(t, lead), 1, p.model, t, r.Columns.From, lead)
	}, err
}

// Forecasts are those of both filters from a run's inits, and from those of its warm-up.
type Forecasts struct {
	filters *Filters
	inits   field.Span
	lanes   []*lane
}

type lane struct {
	builder  *featureBuilder
	sum      f32.Combination
	features f32.Matrix
	weights  f32.Matrix // the shared filter's rows, and below them the cell's own
	cells    field.Span
	values   f32.Matrix // for each of those cells, a row per row of the weights
}

// Start returns the filters' forecasts, which all that ask for them share.
func (f *Filters) Start(ctx context.Context, r *engine.Run) (*Forecasts, error) {
	type key struct {
		*Filters
		inits field.Span
	}
	inits := r.Reader.Blocks(field.Span{From: r.Columns.From - r.WarmUp, To: r.Inits.To})
	return engine.Once(r.Inputs, key{f, inits}, func() (*Forecasts, error) {
		lattice, err := latticeOf(ctx, r.Inputs)
		lanes := tile.PerLane(r.Reader, func() *lane {
			return &lane{
				builder:  newFeatureBuilder(f.design, r.Inputs, lattice, inits),
				features: f32.New(f.shared.Cols, inits.Len()),
				weights:  f32.New(2*r.Leads(), f.shared.Cols),
				values:   f32.New(tile.Cells*2*r.Leads(), inits.Len()),
			}
		})
		return &Forecasts{filters: f, inits: inits, lanes: lanes}, err
	})
}

// AddTo sets dst to base plus a multiple of a model's forecasts, which are departures from the normals.
// Both have a row per cell of the tile, and a column per init from some step on.
func (f *Forecasts) AddTo(dst, base f32.Matrix, scale float32, m Model, t *tile.Tile, from, lead int) {
	l := f.lanes[t.Lane]
	if l.cells != t.Cells {
		l.forecast(f.filters, t)
	}
	share, first := m.ownShare(lead), from-f.inits.From
	for i := range dst.Rows {
		shared := i*l.weights.Rows + lead - 1
		own := shared + l.weights.Rows/2
		l.sum.Add(1, base.Row(i))
		if share < 1 {
			l.sum.Add(scale*(1-share), l.values.Row(shared)[first:])
		}
		if share > 0 {
			l.sum.Add(scale*share, l.values.Row(own)[first:])
		}
		l.sum.Flush(dst.Row(i))
	}
}

// forecast does every lead at once, because they share their features.
func (l *lane) forecast(f *Filters, t *tile.Tile) {
	l.cells = t.Cells
	shared := copy(l.weights.Data, f.shared.Flat())
	for cell := range t.Cells.All() {
		copy(l.weights.Data[shared:], f.own.Row(cell))
		l.builder.build(l.features, t, cell)
		f32.MulBlocks(l.of(cell), l.weights, l.features, 0)
	}
}

func (l *lane) of(cell int) f32.Matrix {
	first := (cell - l.cells.From) * l.weights.Rows
	return l.values.SliceRows(first, first+l.weights.Rows)
}

// Kind implements [stored.Part].
func (*Filters) Kind() string { return "filters" }

// Store implements [stored.Part].
func (f *Filters) Store(c *stored.Codec) {
	c.Value("samples", &f.design.samples)
	c.Value("running_sums", &f.design.sums)
	c.Matrix("shared", &f.shared)
	c.Matrix("own", &f.own)
	c.Matrix("variances", &f.variances)
}

// Kind implements [stored.Part].
func (*Predictor) Kind() string { return "local" }

// Store implements [stored.Part].
func (p *Predictor) Store(c *stored.Codec) {
	c.Value("model", &p.model)
	stored.Link(c, "filters", &p.filters)
}
