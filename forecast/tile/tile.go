package tile

import (
	"iter"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/f32"
)

const (
	// Cells is the most cells in a tile. A matrix of so many by ten years of weeks stays in a processor's cache.
	Cells = 32
	// Reach is how many rows of the grid away a neighbour can be read.
	Reach = 6
)

// A Tile is a run of cells, and the histories in which to look them up.
type Tile struct {
	// Lane numbers the goroutine. Tiles of one lane never overlap in time, so they can share scratch space.
	Lane  int
	Cells field.Span

	Mean    *Layer   // the step means
	Samples []*Layer // the newest samples of each step, newest first; where one is missing, the step's mean
	Truth   *Layer   // what forecasts are scored against, which is usually Mean
	// Outside holds other systems' forecasts by name, a layer per lead, each at its valid steps.
	Outside map[string][]*Layer
	Within  []*Layer // the same, of a system whose gaps are not to be scored; may be nil
}

// Rows returns the tile's part of a matrix that has a row per cell of the mesh.
func (t *Tile) Rows(m f32.Matrix) f32.Matrix { return m.SliceRows(t.Cells.From, t.Cells.To) }

// Find returns the positions, in an ascending list of cells, of those that are in the tile.
func (t *Tile) Find(cells []int) field.Span {
	from, _ := slices.BinarySearch(cells, t.Cells.From)
	to, _ := slices.BinarySearch(cells, t.Cells.To)
	return field.Span{From: from, To: to}
}

// MarkVerified sets a row of dst for each cell, by init from some step on: 1 where both the init and its lead have a mean, and else 0.
func (t *Tile) MarkVerified(dst f32.Matrix, from, lead int) {
	for i := range dst.Rows {
		gaps := t.Mean.Gaps(t.Cells.From + i)
		if i > 0 && gaps.Shared(t.Mean.Gaps(t.Cells.From+i-1)) {
			copy(dst.Row(i), dst.Row(i-1))
			continue
		}
		field.Fill(dst.Row(i), 1)
		gaps.ClearUnverified(dst.Row(i), from, lead)
	}
}

// A Layer holds one time series for each cell of a tile, over the reader's window. It must not be changed.
type Layer struct {
	cells     field.Span
	firstStep int
	values    []f32.Matrix // for each run of readCells
	gaps      []Gaps
}

// Series returns a cell's values from a step to the end of the window.
func (l *Layer) Series(cell, from int) []float32 {
	i := uint(cell - l.cells.From)
	return l.values[i/readCells].Row(int(i % readCells))[from-l.firstStep:]
}

// Gaps returns the steps of the window at which a cell is missing.
func (l *Layer) Gaps(cell int) Gaps { return l.gaps[cell-l.cells.From] }

// Values yields each of some steps at which a cell has a value, with that value.
func (l *Layer) Values(cell int, steps field.Span) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		series, gaps := l.Series(cell, steps.From), l.Gaps(cell).Within(steps.From, steps.To)
		for step := range steps.All() {
			if len(gaps) > 0 && int(gaps[0]) == step {
				gaps = gaps[1:]
			} else if !yield(step, series[step-steps.From]) {
				return
			}
		}
	}
}

// AppendValues appends those values to dst.
func (l *Layer) AppendValues(dst []float32, cell int, steps field.Span) []float32 {
	from := steps.From
	for _, gap := range l.Gaps(cell).Within(steps.From, steps.To) {
		dst = append(dst, l.Series(cell, from)[:int(gap)-from]...)
		from = int(gap) + 1
	}
	return append(dst, l.Series(cell, from)[:steps.To-from]...)
}

// View returns a matrix with a row for each of some cells of a tile, and a column for each of some steps.
func (l *Layer) View(cells, steps field.Span) f32.Matrix {
	i := cells.From - l.cells.From
	rows := l.values[i/readCells].SliceRows(i%readCells, i%readCells+cells.Len())
	return rows.SliceCols(steps.From-l.firstStep, steps.To-l.firstStep)
}
