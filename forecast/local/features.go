package local

import (
	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/tile"
)

// A featureBuilder computes the features of one cell at a time, at consecutive inits.
type featureBuilder struct {
	design
	*engine.Inputs
	lattice *lattice
	inits   field.Span

	// Of the cell in hand.
	dst  f32.Matrix
	rows int // of dst that are filled
	cell int
	gaps tile.Gaps

	sum f32.Combination
	// Scratch series, which start engine.Memory steps before the first init.
	around, sums, longer []float32
}

func newFeatureBuilder(d design, in *engine.Inputs, l *lattice, inits field.Span) *featureBuilder {
	scratch := f32.New(3, engine.Memory+inits.Len())
	return &featureBuilder{
		design: d, Inputs: in, lattice: l, inits: inits,
		around: scratch.Row(0), sums: scratch.Row(1), longer: scratch.Row(2),
	}
}

// build fills dst with a row per feature of a cell. Where the init is a gap, all are zero.
func (b *featureBuilder) build(dst f32.Matrix, t *tile.Tile, cell int) {
	b.dst = dst
	b.rows = 0
	b.cell = cell
	b.gaps = t.Mean.Gaps(cell)

	b.addScales(t, t.Mean, b.lattice.means, b.design.sums)
	for i, samples := range t.Samples {
		b.addScales(t, samples, b.lattice.samples[i], 0)
	}

	spatial := b.rows
	newest := t.Mean
	if b.samples > 0 {
		newest = t.Samples[0]
	}
	for i := range neighbours {
		b.setContrast(b.nextRow(), b.inits.From, t, newest, neighbours[i:i+1])
	}
	if b.samples > 0 {
		b.addWeather()
	}
	for row := spatial; row < b.rows; row++ {
		b.gaps.Clear(dst.Row(row), b.inits.From)
	}
}

// nextRow returns the row of the next feature.
func (b *featureBuilder) nextRow() []float32 {
	row := b.dst.Row(b.rows)[:b.inits.Len()]
	b.rows++
	return row
}

// activity scales what a cell feels of others, so that one which never varies stays as it is.
func (b *featureBuilder) activity() float32 { return b.Climate.Activity.Data[b.cell] }

// addScales adds the features of one layer: of the cell, of its ring and of the lattice.
func (b *featureBuilder) addScales(t *tile.Tile, layer *tile.Layer, nodes f32.Matrix, sums int) {
	start := b.inits.From - engine.Memory
	own := layer.Series(b.cell, start)[:len(b.around)]
	b.addDelays(own, sums)

	b.setContrast(b.around, start, t, layer, ring)
	b.addDelays(b.around, sums)

	b.sum.Add(-b.activity(), own)
	b.lattice.interpolate(&b.sum, start, nodes, b.cell, b.activity())
	b.sum.Flush(b.around)
	b.addDelays(b.around, 0)
}

// addWeather adds the features of the change between the two newest samples.
func (b *featureBuilder) addWeather() {
	l, from := b.lattice, b.inits.From
	l.interpolate(&b.sum, from, l.variability, b.cell, b.activity())
	b.sum.Flush(b.nextRow())
	here := b.nextRow()
	l.interpolate(&b.sum, from, l.tendency, b.cell, b.activity())
	b.sum.Flush(here)
	for _, offset := range latticeNeighbours {
		if other, ok := b.Reader.Mesh.Neighbour(b.cell, offset); ok {
			l.interpolate(&b.sum, from, l.tendency, other, b.activity())
			b.sum.Add(-1, here)
		}
		b.sum.Flush(b.nextRow())
	}
}

// setContrast sets dst to the sum of some neighbours' excess over the cell, from step start on.
// A neighbour that is land or missing has none.
func (b *featureBuilder) setContrast(dst []float32, start int, t *tile.Tile, layer *tile.Layer, offsets []tile.Offset) {
	own, activity := layer.Series(b.cell, start), b.activity()
	others := make([]int, 0, ringCells)
	for _, offset := range offsets {
		if other, ok := b.Reader.Mesh.Neighbour(b.cell, offset); ok {
			others = append(others, other)
			b.sum.Add(activity, layer.Series(other, start))
		}
	}
	b.sum.Add(-activity*float32(len(others)), own)
	b.sum.Flush(dst)
	for _, other := range others {
		if gaps := t.Mean.Gaps(other); !gaps.Shared(b.gaps) {
			for _, gap := range gaps.Within(start, start+len(dst)) {
				dst[int(gap)-start] += activity * own[int(gap)-start]
			}
		}
	}
}

// addDelays adds a series, its change, and some running sums. None reaches across a gap as if it
// were not there: the change after one is zero, and a sum is scaled up from the steps that it holds.
func (b *featureBuilder) addDelays(series []float32, sums int) {
	from := b.inits.From
	now := b.nextRow()
	copy(now, series[engine.Memory:])
	b.gaps.Clear(now, from)

	change := b.nextRow()
	f32.AddScaledTo(change, series[engine.Memory:], -1, series[engine.Memory-1:])
	b.gaps.ClearUnverified(change, from, -1)
	if sums == 0 {
		return
	}

	// Each running sum adds up shifted copies of the one before, from the first step at which it is whole.
	copy(b.sums, series)
	b.gaps.Clear(b.sums, from-engine.Memory)
	shorter, length := 1, shortestSum
	for range sums {
		whole := length - 1
		for shift := 0; shift < length; shift += shorter {
			b.sum.Add(1, b.sums[whole-shift:])
		}
		b.sum.Flush(b.longer[whole:])
		b.sums, b.longer = b.longer, b.sums
		row := b.nextRow()
		copy(row, b.sums[engine.Memory:])
		scaleForGaps(row, from, length, b.gaps)
		shorter, length = length, length*sumGrowth
	}
}

// scaleForGaps makes running sums of some length, which start at step from, stand for
// that many steps even where some were missing. It zeroes them in the gaps.
func scaleForGaps(sums []float32, from, length int, gaps tile.Gaps) {
	gaps = gaps.Within(from-length+1, from+len(sums))
	oldest := 0 // the first gap that is still inside the sum
	for i, gap := range gaps {
		end := min(int(gap)+length, from+len(sums))
		if i+1 < len(gaps) {
			end = min(end, int(gaps[i+1]))
		}
		for step := max(int(gap)+1, from); step < end; step++ {
			for int(gaps[oldest]) <= step-length {
				oldest++
			}
			missing := i + 1 - oldest
			sums[step-from] *= float32(length) / float32(length-missing)
		}
	}
	gaps.Clear(sums, from)
}
