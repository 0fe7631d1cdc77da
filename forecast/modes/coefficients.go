package modes

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/climatology"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/tile"
)

// Coefficients are the projections of a history on a basis. Their methods return new matrices
// with a column per mode, and a row per step of the reader's window, NaN if it was not observed.
type Coefficients struct {
	reader *tile.Reader
	// These have a row per mode, and project the departures from the normals.
	means   f32.Matrix
	samples []f32.Matrix
	// normals projects the normals' departure from the basis's centre, as a seasonal curve per mode.
	normals f32.Matrix
}

// Project returns the coefficients of the inputs, which it computes only once.
func (b *Basis) Project(ctx context.Context, in *engine.Inputs) (*Coefficients, error) {
	return engine.Once(in, b, func() (*Coefficients, error) {
		r := in.Reader
		c := &Coefficients{reader: r, means: f32.New(b.Rank(), r.Window.Len()), normals: f32.New(b.Rank(), climatology.Terms)}
		for range r.Samples() {
			c.samples = append(c.samples, c.means.Clone())
		}
		basis := b.On(r.Mesh)
		return c, in.Sum(ctx, func(t *tile.Tile, steps field.Span) {
			projector := basis.Projector(t.Cells.From, t.Cells.To)
			add := func(sums f32.Matrix, layer *tile.Layer) {
				for _, block := range steps.Split(f32.BlockSteps) {
					dst := sums.SliceCols(block.From-r.Window.From, block.To-r.Window.From)
					projector.Add(blas32.General(dst), blas32.General(layer.View(t.Cells, block)))
				}
			}
			add(c.means, t.Mean)
			for i, layer := range t.Samples {
				add(c.samples[i], layer)
			}
			if steps.From == r.Window.From {
				curves := f32.Difference(t.Rows(in.Climate.Normals), t.Rows(b.centre))
				projector.Add(blas32.General(c.normals), blas32.General(curves))
			}
		})
	})
}

// Means returns the first coefficients of the step means' departures from the normals.
// Those of modes that the basis lacks are zero.
func (c *Coefficients) Means(rank int) *mat.Dense { return c.byStep(c.means, rank) }

// Samples is [Coefficients.Means] for each of the newest samples.
func (c *Coefficients) Samples(rank int) []*mat.Dense {
	var samples []*mat.Dense
	for _, m := range c.samples {
		samples = append(samples, c.byStep(m, rank))
	}
	return samples
}

// Centred is [Coefficients.Means] for the departures from the basis's own centre.
func (c *Coefficients) Centred(rank int) *mat.Dense {
	centred := c.means.SliceRows(0, rank).Clone()
	f32.MulBlocks(centred, c.normals.SliceRows(0, rank), c.reader.Basis(c.reader.Window), 1)
	return c.byStep(centred, rank)
}

func (c *Coefficients) byStep(byMode f32.Matrix, rank int) *mat.Dense {
	series := mat.NewDense(byMode.Cols, rank, nil)
	for row := range byMode.Cols {
		values := series.RawRowView(row)
		if !c.reader.IsObserved(c.reader.Window.From + row) {
			floats.AddConst(math.NaN(), values)
			continue
		}
		for k := range min(rank, byMode.Rows) {
			values[k] = float64(byMode.Row(k)[row])
		}
	}
	return series
}

// Forecaster returns one that adds up modes. It calls predict once, with the rows of the
// run's observed inits, for a row each of the coefficients of every lead in turn.
// If predict is nil, the forecast is zero.
func (b *Basis) Forecaster(ctx context.Context, r *engine.Run, predict func(c *Coefficients, rows []int) *mat.Dense) (engine.Forecaster, error) {
	if predict == nil || len(r.Reader.Observed(r.Inits)) == 0 {
		return func(dst f32.Matrix, _ *tile.Tile, _ int) { clear(dst.Flat()) }, nil
	}
	c, err := b.Project(ctx, r.Inputs)
	if err != nil {
		return nil, err
	}
	rows := r.Reader.Rows(r.Inits)
	predicted := predict(c, rows)
	_, count := predicted.Dims()
	byInit := f32.New(count, r.Columns.Len())
	for i, row := range rows {
		column := row + r.Reader.Window.From - r.Columns.From
		for k, v := range predicted.RawRowView(i) {
			byInit.Row(k)[column] = float32(v)
		}
	}
	basis, rank := b.On(r.Reader.Mesh), count/r.Leads()
	blocks := field.Span{To: r.Columns.Len()}.Split(f32.BlockSteps)
	return func(dst f32.Matrix, t *tile.Tile, lead int) {
		coefficients := byInit.SliceRows((lead-1)*rank, lead*rank).SliceRows(0, min(rank, b.Rank()))
		for _, block := range blocks {
			series := dst.SliceCols(block.From, block.To)
			basis.ReconstructCells(blas32.General(series), t.Cells.From, blas32.General(coefficients.SliceCols(block.From, block.To)))
		}
	}, nil
}
