package tile

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
)

const (
	defaultMemory = 1 << 30 // holds a global 1° grid by forty years of weeks, with samples
	mostLanes     = 16      // each lane keeps sums of its own, which take memory
	mostTogether  = 8       // neighbouring tiles share neighbours, so a lane takes a few in a row
)

// Options say what a [Reader] covers.
type Options struct {
	Steps         field.Span    // to read; all others are gaps
	Before, After int           // further steps to make room for
	Samples       int           // how many newest samples of each step to read
	Truth         field.History // to score against in place of the history; may be nil
	// Outside holds other systems' forecasts by name, a history per lead. Each has the grid
	// and the step of the main one, but its own axis, which may go on past the main one's.
	Outside map[string][]field.History
	Within  []field.History // the same, of a system whose gaps are not to be scored; may be nil
	Memory  int             // the most bytes of values to hold; 1 GB by default

	// Unit returns what a cell's values are divided by. If it is nil, they stay as they are.
	Unit func(cell int) float32
	// Basis returns the terms of a seasonal curve, a row each, at times in days since 1970.
	Basis func(days []float64) f32.Matrix
}

// A Reader passes over a period of a history. It reads it only once if all of it
// fits in memory. It is not safe for concurrent use.
type Reader struct {
	Mesh   *Mesh
	Frame  *field.Frame
	Steps  field.Span // those that are read
	Window field.Span // those that a layer holds, in whole blocks

	options Options
	sources []source // the step means, then the samples, then the rest
	slab    *slab
	whole   *Mesh // before any weighting
}

// A source is where one layer comes from.
type source struct {
	history field.History
	layer   int
	steps   field.Span // to read
	shift   int        // from a step to its position on the history's own axis
	basis   f32.Matrix // at the time of each step of the window
	// attach gives a tile the layer.
	attach func(t *Tile, l *Layer)
}

// NewReader returns a reader of some cells of h, whose frame is given.
func NewReader(h field.History, frame *field.Frame, mesh *Mesh, o Options) *Reader {
	o.Memory = cmp.Or(o.Memory, defaultMemory)
	r := &Reader{Mesh: mesh, Frame: frame, Steps: o.Steps.Intersect(field.Span{To: frame.Axis.Len}), options: o, slab: &slab{}, whole: mesh}
	r.Window = r.Blocks(field.Span{From: o.Steps.From - o.Before, To: o.Steps.From + o.Steps.Len() + o.After})
	add := func(s source) { r.sources = append(r.sources, s) }
	basis := r.basisOf(field.Mean)
	add(source{history: h, steps: r.Steps, basis: basis, attach: func(t *Tile, l *Layer) { t.Mean, t.Truth = l, l }})
	for layer := 1; layer <= o.Samples; layer++ {
		add(source{history: h, layer: layer, steps: r.Steps, basis: r.basisOf(layer), attach: func(t *Tile, l *Layer) { t.Samples = append(t.Samples, l) }})
	}
	if o.Truth != nil {
		add(source{history: o.Truth, steps: r.Steps, basis: basis, attach: func(t *Tile, l *Layer) { t.Truth = l }})
	}
	addLeads := func(leads []field.History, attach func(*Tile, *Layer)) {
		for _, h := range leads {
			add(source{history: h, steps: o.Steps, shift: h.Frame().Axis.Index(frame.Axis.Start), basis: basis, attach: attach})
		}
	}
	for name, leads := range o.Outside {
		addLeads(leads, func(t *Tile, l *Layer) { t.Outside[name] = append(t.Outside[name], l) })
	}
	addLeads(o.Within, func(t *Tile, l *Layer) { t.Within = append(t.Within, l) })
	return r
}

// Weighted returns a reader that shares r's memory, but gives the cells other shares of the area, which it
// scales to add up to one. [Reader.Each] passes over the tiles that have none. Nil restores the true shares.
func (r *Reader) Weighted(shares []float32) *Reader {
	weighted, mesh := *r, *r.whole
	var total float32
	for _, share := range shares {
		total += share
	}
	if total > 0 {
		mesh.Share = slices.Clone(shares)
		f32.Scale(mesh.Share, 1/total)
		mesh.sampled = true
	}
	weighted.Mesh = &mesh
	return &weighted
}

func (r *Reader) basisOf(layer int) f32.Matrix {
	var days []float64
	for step := range r.Window.All() {
		days = append(days, layerDay(r.Frame, layer, step))
	}
	return r.options.Basis(days)
}

// layerDay returns the time of a step's mean, or of one of its samples.
func layerDay(frame *field.Frame, layer, step int) float64 {
	if layer != field.Mean && 0 <= step && step < len(frame.SampleDays) && layer <= len(frame.SampleDays[step]) {
		return frame.SampleDays[step][layer-1]
	}
	return frame.Axis.Middle(step)
}

// Blocks widens some steps to whole blocks, which are fixed in the calendar: see [f32.MulBlocks].
func (r *Reader) Blocks(steps field.Span) field.Span {
	axis := r.Frame.Axis
	from := steps.From - (axis.Step.Number(axis.Start)+steps.From)&(f32.BlockSteps-1)
	return field.Span{From: from, To: from + f32.Padded(steps.To-from)}
}

// RelativeSquaredUnits returns the square of each cell's unit over the largest.
func (r *Reader) RelativeSquaredUnits() []float64 {
	squares := make([]float64, r.Mesh.Cells())
	for cell := range squares {
		unit := float64(r.options.Unit(cell))
		squares[cell] = unit * unit
	}
	floats.Scale(1/slices.Max(squares), squares)
	return squares
}

// Samples returns how many newest samples of each step are read.
func (r *Reader) Samples() int { return r.options.Samples }

// Basis returns the terms of a seasonal curve, a row each, at the middles of some steps of the window.
func (r *Reader) Basis(steps field.Span) f32.Matrix {
	return r.sources[0].basis.SliceCols(steps.From-r.Window.From, steps.To-r.Window.From)
}

// Observed lists those of some steps that are read and were observed.
func (r *Reader) Observed(steps field.Span) []int { return r.Frame.Observed(steps.Intersect(r.Steps)) }

// Rows returns the positions of those steps in the window.
func (r *Reader) Rows(steps field.Span) []int {
	rows := r.Observed(steps)
	for i := range rows {
		rows[i] -= r.Window.From
	}
	return rows
}

// IsObserved reports whether a step is read and was observed.
func (r *Reader) IsObserved(step int) bool { return r.Steps.Contains(step) && r.Frame.Present[step] }

// A Pass says what its tiles must hold.
type Pass struct {
	Curves     *f32.Matrix // a row of weights per cell, of the seasonal curve to subtract; nil for none
	AllLayers  bool        // the samples and the truth, and not only the step means
	Neighbours bool        // the cells within Reach
}

// Lanes returns how many goroutines share a pass.
func (r *Reader) Lanes() int {
	return min(mostLanes, parallel.Workers((r.Mesh.Cells()+Cells-1)/Cells))
}

// PerLane returns a new value for each lane of a reader.
func PerLane[T any](r *Reader, create func() T) []T {
	values := make([]T, r.Lanes())
	for lane := range values {
		values[lane] = create()
	}
	return values
}

// Total adds up sums that were kept per lane, in the first one's memory.
func Total(sums []*mat.Dense) *mat.Dense {
	for _, sum := range sums[1:] {
		sums[0].Add(sums[0], sum)
	}
	return sums[0]
}

// Each calls do on every tile. A tile always falls to the same lane, and a lane
// takes its tiles in order, so sums that are kept per lane are reproducible.
func (r *Reader) Each(ctx context.Context, pass Pass, do func(*Tile) error) error {
	lanes := r.Lanes()
	tiles := r.tilesOf(field.Span{To: r.Mesh.Cells()})
	together := min(mostTogether, max(1, len(tiles)/(lanes*mostTogether)))
	return r.eachSlab(ctx, pass, func(cells field.Span) error {
		return parallel.For(ctx, lanes, func(_, lane int) error {
			for i, part := range tiles {
				if i/together%lanes != lane || !cells.Contains(part.From) {
					continue
				}
				if err := cmp.Or(ctx.Err(), do(r.tile(lane, part))); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// Sum is [Reader.Each] for sums over the cells, by step. Goroutines share out whole blocks
// of the window instead of the cells, so that they can add to the same matrix.
func (r *Reader) Sum(ctx context.Context, pass Pass, add func(t *Tile, steps field.Span)) error {
	workers := parallel.Workers(r.Window.Len() / f32.BlockSteps)
	periods := r.Window.Split(f32.Padded((r.Window.Len() + workers - 1) / workers))
	return r.eachSlab(ctx, pass, func(cells field.Span) error {
		return parallel.For(ctx, len(periods), func(_, period int) error {
			for _, part := range r.tilesOf(cells) {
				add(r.tile(period, part), periods[period])
			}
			return nil
		})
	})
}

// tilesOf returns the cells of each tile that a pass visits, among some.
func (r *Reader) tilesOf(cells field.Span) []field.Span {
	return slices.DeleteFunc(cells.Split(Cells), r.Mesh.skips)
}

func (r *Reader) tile(lane int, cells field.Span) *Tile {
	t := &Tile{Lane: lane, Cells: cells, Outside: map[string][]*Layer{}}
	for i, layer := range r.slab.layers {
		r.sources[i].attach(t, layer)
	}
	return t
}
