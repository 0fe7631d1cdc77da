package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/tile"
	"github.com/forecastd/forecastd/verify"
)

// A block is one method's forecasts of a tile at one lead, with what they are scored
// against. Its matrices have a row per cell and a column per init, and only finite values.
type block struct {
	cells       field.Span
	firstInit   int        // that of the first column
	known       f32.Matrix // 1 where there is a forecast, and otherwise zero
	weight      f32.Matrix // the cell's area where that can be verified
	climatology f32.Matrix // all that follow are anomalies from it
	mean        f32.Matrix
	spread      f32.Matrix     // empty for a method without one
	observed    f32.Matrix     // empty if nothing is to be verified
	threshold   f32.Matrix     // may be empty
	members     []f32.Matrix   // of an ensemble, which alone may hold NaN
	shapes      []verify.Shape // by row, plain for a cell that is far from its bounds; nil if all are
}

// A scorer adds up scores and region means, block by block. It is the only one: it serves
// hindcasts, live forecasts, comparators and the means of observations.
type scorer struct {
	regions        *regionMap
	columns, inits field.Span // those of a block, and those of them that count
	leads, methods int
	totals         []*regionTotals // nil for a region that has not been met
	hasSpread      []bool          // by method
	countedAs      []int           // by method, the one whose totals it has: itself, unless it repeats another

	// Of the tile in hand.
	hasGaps bool
	scratch f32.Matrix
	sum     f32.Combination
	byInit  []float32
	sums    []verify.Sums
}

// regionTotals are sums over a region's cells. All but the scores are weighted by area.
type regionTotals struct {
	known       []float64 // by init
	climatology []float64 // by lead and init
	// By lead, method and init.
	anomaly, spread []float64
	sums            []verify.Sums
}

func newScorer(regions *regionMap, columns, inits field.Span, leads, methods int) *scorer {
	return &scorer{
		regions: regions, columns: columns, inits: inits, leads: leads, methods: methods,
		totals:    make([]*regionTotals, len(regions.cells)),
		hasSpread: make([]bool, methods),
		countedAs: slices.Collect(field.Span{To: methods}.All()),
		scratch:   f32.New(tile.Cells, columns.Len()),
		byInit:    make([]float32, inits.Len()),
		sums:      make([]verify.Sums, inits.Len()),
	}
}

// of returns the totals of a region. They are made when needed, since a lane never meets most small regions.
func (s *scorer) of(region int) *regionTotals {
	if s.totals[region] == nil {
		forecasts := s.leads * s.methods * s.inits.Len()
		s.totals[region] = &regionTotals{
			known:       make([]float64, s.inits.Len()),
			climatology: make([]float64, s.leads*s.inits.Len()),
			anomaly:     make([]float64, forecasts),
			spread:      make([]float64, forecasts),
			sums:        make([]verify.Sums, forecasts),
		}
	}
	return s.totals[region]
}

// position returns where the totals of a lead and a method start.
func (s *scorer) position(lead, method int) int { return ((lead-1)*s.methods + method) * s.inits.Len() }

func (s *scorer) firstColumn() int { return s.inits.From - s.columns.From }

// startTile takes a block's known cells. Call it once for each tile.
func (s *scorer) startTile(b block) {
	s.hasGaps = false
	for i := range b.known.Rows {
		s.hasGaps = s.hasGaps || slices.Contains(b.known.Row(i)[s.firstColumn():][:s.inits.Len()], 0)
	}
	s.addAreaSums(b.cells, b.known, func(t *regionTotals) []float64 { return t.known })
}

// startLead takes a block's climatology. Call it once for each tile and lead.
func (s *scorer) startLead(b block, lead int) {
	s.addAreaSums(b.cells, b.climatology, func(t *regionTotals) []float64 { return t.climatology[(lead-1)*s.inits.Len():] })
}

// add counts a block's forecasts.
func (s *scorer) add(b block, lead, method int) {
	at := s.position(lead, method)
	s.addAreaSums(b.cells, s.whereKnown(b, b.mean), func(t *regionTotals) []float64 { return t.anomaly[at:] })
	if s.hasSpread[method] = b.spread.Rows > 0; s.hasSpread[method] {
		s.addAreaSums(b.cells, s.whereKnown(b, b.spread), func(t *regionTotals) []float64 { return t.spread[at:] })
	}
	if b.observed.Rows == 0 {
		return
	}
	for _, g := range s.regions.groupsIn(b.cells) {
		values := func(m f32.Matrix) []float32 {
			if m.Rows == 0 {
				return nil
			}
			return m.Data[(g.cells.From-b.cells.From)*m.Stride+s.firstColumn():][:g.cells.Len()*m.Stride]
		}
		var members [][]float32
		for _, member := range b.members {
			members = append(members, values(member))
		}
		var shapes []verify.Shape
		if b.shapes != nil {
			shapes = b.shapes[g.cells.From-b.cells.From:][:g.cells.Len()]
		}
		verify.ScoreEach(s.sums, verify.Cells{
			Weight:      values(b.weight),
			Forecast:    values(b.mean),
			Observed:    values(b.observed),
			Spread:      values(b.spread),
			Threshold:   values(b.threshold),
			Members:     members,
			Shapes:      shapes,
			Climatology: values(b.climatology),
		}, s.columns.Len())
		for _, region := range g.regions {
			addSums(s.of(region).sums[at:], s.sums)
		}
	}
}

// repeat takes the place of add for a method that makes the forecasts of the one before.
func (s *scorer) repeat(method int) { s.countedAs[method] = s.countedAs[method-1] }

// whereKnown returns m with zeros where there is no forecast. The result lasts until the next call.
func (s *scorer) whereKnown(b block, m f32.Matrix) f32.Matrix {
	if !s.hasGaps {
		return m
	}
	masked := s.scratch.SliceRows(0, m.Rows)
	f32.MulTo(masked.Flat(), m.Data, b.known.Data)
	return masked
}

// addAreaSums adds the area-weighted sums of a tile's matrix, by init, to some totals of each region.
func (s *scorer) addAreaSums(cells field.Span, m f32.Matrix, totals func(*regionTotals) []float64) {
	for _, g := range s.regions.groupsIn(cells) {
		for cell := range g.cells.All() {
			s.sum.Add(s.regions.mesh.Area[cell], m.Row(cell - cells.From)[s.firstColumn():])
		}
		s.sum.Flush(s.byInit)
		for _, region := range g.regions {
			dst := totals(s.of(region))
			for init, sum := range s.byInit {
				dst[init] += float64(sum)
			}
		}
	}
}

func addSums(dst, sums []verify.Sums) {
	for i := range sums {
		dst[i].Add(sums[i])
	}
}

// merged adds up the totals of some lanes, in the first one's memory.
func merged(scorers []*scorer) *scorer {
	s := scorers[0]
	for _, other := range scorers[1:] {
		for region, totals := range other.totals {
			if totals == nil {
				continue
			}
			sum := s.of(region)
			floats.Add(sum.known, totals.known)
			floats.Add(sum.climatology, totals.climatology)
			floats.Add(sum.anomaly, totals.anomaly)
			floats.Add(sum.spread, totals.spread)
			addSums(sum.sums, totals.sums)
		}
	}
	return s
}

// outcomes returns the totals, which were counted in some unit. Their Spread is the mean of the cells', or NaN for a method without one.
func (s *scorer) outcomes(methods []string, unit float32) []Outcome {
	outcomes := make([]Outcome, 0, s.inits.Len()*s.leads*s.methods*len(s.totals))
	for init := range s.inits.Len() {
		for lead := 1; lead <= s.leads; lead++ {
			for i, name := range methods {
				method := s.countedAs[i]
				for region, t := range s.totals {
					if t == nil || t.known[init] == 0 {
						continue
					}
					at, scale := s.position(lead, method)+init, float64(unit)
					o := Outcome{Method: name, Region: region, Init: s.inits.From + init, Lead: lead, Spread: math.NaN()}
					o.Anomaly = scale * t.anomaly[at] / t.known[init]
					o.Value = o.Anomaly + scale*t.climatology[(lead-1)*s.inits.Len()+init]/s.regions.areas[region]
					if s.hasSpread[method] {
						o.Spread = scale * t.spread[at] / t.known[init]
					}
					o.Sums = t.sums[at].Scaled(scale)
					outcomes = append(outcomes, o)
				}
			}
		}
	}
	return outcomes
}
