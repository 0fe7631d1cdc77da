package local

import (
	"context"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/tile"
)

const (
	// latticeSpacing is the number of cells between nodes. At 0.25° it is the size of a weather system.
	latticeSpacing = 16
	// tendencyLimit is the share of a cell's one-step spread at which a change between samples
	// is clipped. Ordinary changes go on, while large ones are often taken back.
	tendencyLimit = 0.25
)

// A lattice carries the large scales. Each matrix has a row per node, of a mean over
// the cells around it, and a column per step of the reader's window.
type lattice struct {
	reader *tile.Reader
	totals []float32 // of the cells' weights at each node

	means   f32.Matrix
	samples []f32.Matrix
	// With samples, tendency is the clipped change between the two newest, and
	// variability is the size of that change less its recent mean.
	tendency, variability f32.Matrix
}

// latticeOf averages the inputs on the lattice, unless it has done so already.
func latticeOf(ctx context.Context, in *engine.Inputs) (*lattice, error) {
	return engine.Once(in, latticeSpacing, func() (*lattice, error) {
		r := in.Reader
		nodes := (r.Mesh.Grid.Rows/latticeSpacing + 2) * latticeCols(r.Mesh.Grid)
		l := &lattice{reader: r, totals: make([]float32, nodes), means: f32.New(nodes, r.Window.Len())}
		for range r.Samples() {
			l.samples = append(l.samples, l.means.Clone())
		}
		if r.Samples() > 0 {
			l.tendency = l.means.Clone()
			l.variability = l.means.Clone()
		}
		for cell := range r.Mesh.Cells() {
			for _, c := range l.corners(cell) {
				l.totals[c.node] += c.weight
			}
		}
		everyCell := engine.Inputs{Reader: r.Weighted(nil), Climate: in.Climate}
		err := everyCell.Sum(ctx, func(t *tile.Tile, steps field.Span) { l.add(t, steps, in.Climate.DampedSpread) })
		l.centreVariability()
		return l, err
	})
}

func (l *lattice) add(t *tile.Tile, steps field.Span, spreads f32.Matrix) {
	var tendency, size []float32
	if len(t.Samples) > 0 {
		tendency = make([]float32, steps.Len())
		size = make([]float32, steps.Len())
	}
	for cell := range t.Cells.All() {
		l.scatter(l.means, cell, steps, t.Mean.Series(cell, steps.From))
		if len(t.Samples) == 0 {
			continue
		}
		for i, layer := range t.Samples {
			l.scatter(l.samples[i], cell, steps, layer.Series(cell, steps.From))
		}
		f32.AddScaledTo(tendency, t.Samples[0].Series(cell, steps.From), -1, t.Samples[1].Series(cell, steps.From))
		limit := tendencyLimit * spreads.Row(cell)[0]
		for i, change := range tendency {
			tendency[i] = min(limit, max(-limit, change))
			size[i] = max(change, -change)
		}
		l.scatter(l.tendency, cell, steps, tendency)
		l.scatter(l.variability, cell, steps, size)
	}
}

// scatter adds a cell's series to the means of the nodes around it.
func (l *lattice) scatter(nodes f32.Matrix, cell int, steps field.Span, series []float32) {
	for _, c := range l.corners(cell) {
		dst := nodes.Row(c.node)[steps.From-l.reader.Window.From:][:steps.Len()]
		f32.AddScaled(dst, c.weight/l.totals[c.node], series)
	}
}

// centreVariability subtracts its running mean.
func (l *lattice) centreVariability() {
	window := l.reader.Window
	var gaps tile.Gaps
	for step := range window.All() {
		if !l.reader.IsObserved(step) {
			gaps = append(gaps, int32(step))
		}
	}
	sums := make([]float32, window.Len())
	for node := range l.variability.Rows {
		series := l.variability.Row(node)
		copy(sums, series)
		for delay := 1; delay < LongestSum; delay++ {
			f32.AddScaled(sums[delay:], 1, series)
		}
		scaleForGaps(sums, window.From, LongestSum, gaps)
		f32.AddScaled(series, -1.0/LongestSum, sums)
	}
}

// interpolate adds a multiple of some nodes' series at a cell to a sum, from step start on.
func (l *lattice) interpolate(sum *f32.Combination, start int, nodes f32.Matrix, cell int, scale float32) {
	for _, c := range l.corners(cell) {
		sum.Add(scale*c.weight, nodes.Row(c.node)[start-l.reader.Window.From:])
	}
}

// A corner is a node, with its bilinear weight at some cell.
type corner struct {
	node   int
	weight float32
}

func latticeCols(grid *field.Grid) int { return grid.Cols/latticeSpacing + 2 }

// corners returns the nodes around a cell. Stations, which have no order, all share the first four.
func (l *lattice) corners(cell int) [4]corner {
	grid, index := l.reader.Mesh.Grid, l.reader.Mesh.Mask[cell]
	var row, col int
	if grid.Kind != field.Stations {
		row, col = index/grid.Cols, index%grid.Cols
	}
	south := row/latticeSpacing*latticeCols(grid) + col/latticeSpacing
	north := south + latticeCols(grid)
	y := (float32(row%latticeSpacing) + 0.5) / latticeSpacing
	x := (float32(col%latticeSpacing) + 0.5) / latticeSpacing
	return [4]corner{
		{south, (1 - y) * (1 - x)}, {south + 1, (1 - y) * x},
		{north, y * (1 - x)}, {north + 1, y * x},
	}
}
