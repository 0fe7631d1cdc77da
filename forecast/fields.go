package forecast

import (
	"math"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/reference"
	"github.com/forecastd/forecastd/forecast/tile"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
	"github.com/forecastd/forecastd/verify"
)

// Fields holds the forecasts of one lead. Each field covers the whole grid, and
// is missing off the mask. A forecast is missing also where its init was.
type Fields struct {
	Climatology []float32
	Methods     []MethodFields
	Shapes      verify.Shapes // that turn a Mean and a Spread into a distribution
}

// MethodFields is one method's forecast.
type MethodFields struct {
	Name    string
	Mean    []float32
	Spread  []float32   // standard deviation; nil for a deterministic method
	Members [][]float32 // of an ensemble, whose Mean is theirs; otherwise nil
}

// A Truth is what the fields of a lead are scored against.
type Truth struct {
	Grid     *field.Grid
	Regions  []field.Region
	Observed []float32 // nil if nothing is verified

	// Reference, if not nil, defines the events, and Season is that of the step.
	Reference *reference.Reference
	Season    reference.Season
}

// Score returns an outcome for each method and each region in which it has a cell, with Init and Lead unset and Spread NaN.
func (l Fields) Score(t Truth) []Outcome {
	var mask []int
	for index, v := range l.Climatology {
		if f32.IsFinite(v) {
			mask = append(mask, index)
		}
	}
	if t.Observed == nil {
		t.Observed = missingField(t.Grid.Cells())
	}
	regions := newRegionMap(tile.NewMesh(t.Grid, mask), t.Regions)
	tiles := field.Span{To: len(mask)}.Split(tile.Cells)
	truths := make([]block, len(tiles))
	parallel.Each(len(tiles), func(_, i int) { truths[i] = l.truthBlock(t, mask, tiles[i]) })
	byMethod := make([][]Outcome, len(l.Methods))
	parallel.Each(len(l.Methods), func(_, i int) {
		m := l.Methods[i]
		byMethod[i] = l.score(m, t, truths, regions, i == 0 && m.Spread != nil && t.Reference != nil)
	})
	outcomes := slices.Concat(byMethod...)
	for i := range outcomes {
		outcomes[i].Lead = 0
		outcomes[i].Spread = math.NaN() // only a fit knows how far the cells' errors cancel
	}
	clearUndefinedBrier(outcomes, t.Reference, regions, t.Season)
	return outcomes
}

func (l Fields) score(m MethodFields, t Truth, truths []block, regions *regionMap, withEvents bool) []Outcome {
	one := field.Span{To: 1}
	s := newScorer(regions, one, one, 1, 1)
	var events []*eventScorer
	if withEvents {
		events = append(events, newEventScorer(t.Reference, t.Grid, sampleRegions(regions, t.Regions), one, []reference.Season{t.Season}))
	}
	for _, truth := range truths {
		b := l.withForecast(truth, m, t, regions.mesh)
		s.startTile(b)
		s.startLead(b, 1)
		s.add(b, 1, 0)
		if withEvents {
			events[0].add(&Block{Method: m.Name, Lead: 1, Cells: regions.mesh.Mask[b.cells.From:b.cells.To], Inits: one, block: b, unit: 1, gridShapes: l.Shapes})
		}
	}
	outcomes := s.outcomes([]string{m.Name}, 1)
	attachEvents(outcomes, m.Name, events)
	return outcomes
}

// truthBlock returns what every method's block of some cells has, as a single column.
func (l Fields) truthBlock(t Truth, mask []int, cells field.Span) block {
	indexes := mask[cells.From:cells.To]
	b := block{
		cells:       cells,
		climatology: column(indexes, l.Climatology, nil, 0),
		observed:    column(indexes, t.Observed, l.Climatology, 0),
		shapes:      make([]verify.Shape, len(indexes)),
	}
	for i, index := range indexes {
		b.shapes[i] = l.Shapes.At(index)
	}
	if heatwave := heatwaveOf(t.Reference); heatwave != nil {
		b.threshold = f32.New(len(indexes), 1)
		for i, index := range indexes {
			b.threshold.Data[i] = thresholdAnomaly(t.Reference.Threshold(heatwave.Above, index, t.Season), l.Climatology[index])
		}
	}
	return b
}

// withForecast returns such a block with a method's forecast.
func (l Fields) withForecast(b block, m MethodFields, t Truth, mesh *tile.Mesh) block {
	indexes := mesh.Mask[b.cells.From:b.cells.To]
	b.mean = column(indexes, m.Mean, l.Climatology, 0)
	b.spread = column(indexes, m.Spread, nil, 0)
	for _, member := range m.Members {
		b.members = append(b.members, column(indexes, member, l.Climatology, field.Missing))
	}
	b.known = f32.New(len(indexes), 1)
	b.weight = f32.New(len(indexes), 1)
	for i, index := range indexes {
		if f32.IsFinite(m.Mean[index]) {
			b.known.Data[i] = 1
		}
		if f32.IsFinite(t.Observed[index]) {
			b.weight.Data[i] = b.known.Data[i] * mesh.Area[b.cells.From+i]
		}
	}
	return b
}

// column takes some cells of a field, less those of another if that is not nil.
func column(indexes []int, values, less []float32, missing float32) f32.Matrix {
	if values == nil {
		return f32.Matrix{}
	}
	picked := f32.New(len(indexes), 1)
	for i, index := range indexes {
		switch {
		case !f32.IsFinite(values[index]):
			picked.Data[i] = missing
		case less != nil:
			picked.Data[i] = values[index] - less[index]
		default:
			picked.Data[i] = values[index]
		}
	}
	return picked
}
