package tile

import (
	"context"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
)

// The shape of one request to a history. It makes 4 MB, which is transposed in cache.
const (
	readCells = 2048
	readSteps = 512
)

// A slab is the cells that are in memory.
type slab struct {
	layers []*Layer    // one for each of the reader's first sources
	curves *f32.Matrix // what has been subtracted from them; nil for nothing
}

// A ReadError is a failure of the history, as opposed to one of a model.
type ReadError struct{ Err error }

func (e *ReadError) Error() string { return e.Err.Error() }
func (e *ReadError) Unwrap() error { return e.Err }

// eachSlab calls do on one run of cells after another, while the slab holds it.
func (r *Reader) eachSlab(ctx context.Context, pass Pass, do func(cells field.Span) error) error {
	size := r.options.Memory / (4 * r.Window.Len() * len(r.sources))
	whole := size >= r.Mesh.Cells()
	if !whole {
		size = max(1, size*5/8/Cells) * Cells // the rest is for neighbours
	}
	layers := 1
	if whole || pass.AllLayers {
		layers = len(r.sources)
	}
	all := field.Span{To: r.Mesh.Cells()}
	runs := all.Split(size)
	if !whole && r.Mesh.sampled && !pass.Neighbours { // so that what lies between the tiles is not read
		runs = r.tilesOf(all)
	}
	for _, cells := range runs {
		if !whole || r.slab.layers == nil {
			held := cells
			if pass.Neighbours {
				held = r.Mesh.withNeighbours(cells)
			}
			if err := r.load(ctx, held, layers); err != nil {
				return &ReadError{err}
			}
		}
		r.recentre(pass.Curves)
		if err := do(cells); err != nil {
			return err
		}
	}
	return nil
}

// load reads the first layers of some cells, into the slab's old memory if that will do.
func (r *Reader) load(ctx context.Context, cells field.Span, count int) error {
	old := r.slab.layers[:cap(r.slab.layers)]
	*r.slab = slab{}
	layers := slices.Grow(old[:0], count)[:count]
	for i := range layers {
		// Memory in pieces is cleared in parallel, and fits where the heap has room.
		runs := cells.Split(readCells)
		values := make([]f32.Matrix, len(runs))
		if layers[i] != nil {
			copy(values, layers[i].values)
		}
		parallel.Each(len(runs), func(_, run int) { values[run] = values[run].Reuse(runs[run].Len(), r.Window.Len()) })
		layers[i] = &Layer{cells: cells, firstStep: r.Window.From, values: values, gaps: make([]Gaps, cells.Len())}
		if err := r.read(ctx, layers[i], r.sources[i]); err != nil {
			return err
		}
	}
	r.slab.layers = layers
	return nil
}

func (r *Reader) read(ctx context.Context, dst *Layer, from source) error {
	runs, periods := dst.cells.Split(readCells), from.steps.Split(readSteps)
	requests := len(runs) * len(periods)
	buffers := make([]f32.Matrix, parallel.Workers(requests))
	err := parallel.For(ctx, requests, func(worker, i int) error {
		cells, steps := runs[i/len(periods)], periods[i%len(periods)]
		buffers[worker] = buffers[worker].Reuse(steps.Len(), cells.Len())
		shifted := field.Span{From: steps.From + from.shift, To: steps.To + from.shift}
		if err := from.history.Read(ctx, from.layer, shifted, r.Mesh.Mask[cells.From:cells.To], buffers[worker].Data); err != nil {
			return err
		}
		f32.Transpose(dst.View(cells, steps), buffers[worker])
		return nil
	})
	if err == nil {
		parallel.Each(len(runs), func(_, i int) { r.findGaps(dst, runs[i], from.steps) })
	}
	return err
}

// findGaps lists and zeroes what is missing in some cells, of which some steps were read. It counts the rest in their units.
func (r *Reader) findGaps(l *Layer, cells, steps field.Span) {
	var found, previous Gaps
	for cell := range cells.All() {
		read := l.Series(cell, steps.From)[:steps.Len()]
		if r.options.Unit != nil {
			f32.Scale(read, 1/r.options.Unit(cell))
		}
		found = found[:0]
		for step := r.Window.From; step < steps.From; step++ {
			found = append(found, int32(step))
		}
		// Most cells have no gap, which one product shows.
		if !f32.IsFinite(float32(f32.Dot(read, read))) {
			for i, v := range read {
				if !f32.IsFinite(v) {
					found = append(found, int32(steps.From+i))
				}
			}
		}
		for step := steps.To; step < r.Window.To; step++ {
			found = append(found, int32(step))
		}
		found.Clear(l.Series(cell, r.Window.From), r.Window.From)
		if !slices.Equal(found, previous) {
			previous = slices.Clone(found)
		}
		l.gaps[cell-l.cells.From] = previous
	}
}

// recentre makes the slab's values departures from other curves, which may be nil.
func (r *Reader) recentre(curves *f32.Matrix) {
	if curves == r.slab.curves {
		return
	}
	tiles := r.slab.layers[0].cells.Split(Cells)
	parallel.Each(len(tiles), func(_, i int) {
		cells := tiles[i]
		change := f32.Difference(r.curveRows(r.slab.curves, cells), r.curveRows(curves, cells))
		for j, layer := range r.slab.layers {
			f32.MulBlocks(layer.View(cells, r.Window), change, r.sources[j].basis, 1)
			for cell := range cells.All() {
				r.fillGaps(layer, cell, r.sources[j].layer != field.Mean)
			}
		}
	})
	r.slab.curves = curves
}

func (r *Reader) curveRows(curves *f32.Matrix, cells field.Span) f32.Matrix {
	if curves == nil {
		return f32.New(cells.Len(), r.sources[0].basis.Rows)
	}
	return curves.SliceRows(cells.From, cells.To)
}

// fillGaps sets a missing step mean to zero, and a missing sample to its step's mean.
func (r *Reader) fillGaps(l *Layer, cell int, isSample bool) {
	first := r.Window.From
	series := l.Series(cell, first)
	if !isSample {
		l.Gaps(cell).Clear(series, first)
		return
	}
	means := r.slab.layers[0]
	for _, gap := range l.Gaps(cell) {
		series[int(gap)-first] = means.Series(cell, int(gap))[0]
	}
	means.Gaps(cell).Clear(series, first)
}
