package spread

import (
	"context"
	"math"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/bounds"
	"github.com/forecastd/forecastd/forecast/climatology"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/tile"
)

// These made coverage most even over hundreds of random boxes, in held-out training years of four fields.
const (
	// ownShare is the weight of a mean's own squared error. Alone, that is too noisy at long leads and in short records.
	ownShare = 2.0 / 3
	// ownWidening allows for its being an estimate, as Student's t does with some twenty degrees of freedom.
	ownWidening = 1.05
	// halfLife is how many inits older an error is that counts half as much.
	halfLife = 24
)

// leastVerified is how many of the recent inits it takes to tell that errors cancel.
const leastVerified = 8

// Regions calibrates the means of some regions on the local filters' errors in those means, over the last inits that
// were verified. A model's own errors would not do: those of steps that its kernel learned from are far too small.
//
// The variance of a mean is a weighted average of two estimates. One is its own mean squared error, adjusted for
// the season. The other is steadier: its cells' mean spread, times the share of their errors that did not cancel.
type Regions struct {
	errors   *Errors
	run      *engine.Run
	inits    field.Span // of the sums' columns
	replayed replay
	spreads  engine.Output
	cells    [][]int   // by region
	weights  []float32 // by cell
	lanes    []*regionLane
}

type regionLane struct {
	sums []f32.Matrix // by region, the rows below for each lead in turn; empty for a region that it has not met
	sum  f32.Combination

	// What the cells of the tile in hand add to those rows. The last two start at the run's columns.
	terms          [sumsPerLead]f32.Matrix
	sizes, spreads f32.Matrix // their memory
}

// The rows of a region's sums, each over its cells by init.
const (
	errorSum    = iota
	absoluteSum // of the errors' sizes
	verifiedSum // of the cells whose error is known
	spreadSum   // of the filters' spread, where there is a forecast
	knownSum    // of the cells that have one
	sumsPerLead
)

// Regions starts on the regions with the given ascending cells. Scales, which may be nil, are those of [engine.Layout].
func (e *Errors) Regions(ctx context.Context, r *engine.Run, cells [][]int, scales []float32) (*Regions, error) {
	replayed, err := e.replay(ctx, r)
	if err != nil {
		return nil, err
	}
	spreads, err := r.Start(ctx, e)
	if err != nil {
		return nil, err
	}
	g := &Regions{errors: e, run: r, inits: replayedInits(r), replayed: replayed, spreads: spreads[0], cells: cells, weights: r.Reader.Mesh.Share}
	if scales != nil {
		g.weights = make([]float32, len(scales))
		f32.MulTo(g.weights, r.Reader.Mesh.Share, scales)
	}
	g.lanes = tile.PerLane(r.Reader, func() *regionLane {
		return &regionLane{sums: make([]f32.Matrix, len(cells))}
	})
	return g, nil
}

// Add counts a tile's errors at a lead, as its bounds leave them. Calls for different lanes may overlap.
func (g *Regions) Add(t *tile.Tile, lead int, limits *bounds.Tile) {
	lane := g.lanes[t.Lane]
	hasTerms := false
	for region, cells := range g.cells {
		found := t.Find(cells)
		if len(cells) == 1 || found.Len() == 0 {
			continue
		}
		if lane.sums[region].Rows == 0 {
			lane.sums[region] = g.newSums()
		}
		if !hasTerms {
			g.findTerms(t, lead, limits)
			hasTerms = true
		}
		g.addCells(atLead(lane.sums[region], lead), t, cells[found.From:found.To])
	}
}

func (g *Regions) newSums() f32.Matrix { return f32.New(g.run.Leads()*sumsPerLead, g.inits.Len()) }

func atLead(sums f32.Matrix, lead int) f32.Matrix {
	return sums.SliceRows((lead-1)*sumsPerLead, lead*sumsPerLead)
}

func (g *Regions) findTerms(t *tile.Tile, lead int, limits *bounds.Tile) {
	lane := g.lanes[t.Lane]
	errors, known := limits.Errors(lead, g.replayed.errors(t, lead)), g.run.Known(t)

	lane.sizes = lane.sizes.Reuse(errors.Rows, errors.Cols)
	f32.AbsTo(lane.sizes.Flat(), errors.Data)

	lane.spreads = lane.spreads.Reuse(known.Rows, known.Cols)
	f32.MulTo(lane.spreads.Flat(), g.spreads(t, lead).Data, known.Data)

	lane.terms = [...]f32.Matrix{
		errorSum:    errors,
		absoluteSum: lane.sizes,
		verifiedSum: g.replayed.verified(t, lead),
		spreadSum:   lane.spreads,
		knownSum:    known,
	}
}

func (g *Regions) addCells(sums f32.Matrix, t *tile.Tile, cells []int) {
	lane := g.lanes[t.Lane]
	for row, terms := range lane.terms {
		dst := sums.Row(row)
		if row >= spreadSum {
			dst = dst[g.run.Columns.From-g.inits.From:]
		}
		lane.sum.Add(1, dst)
		for _, cell := range cells {
			lane.sum.Add(g.weights[cell], terms.Row(cell-t.Cells.From))
		}
		lane.sum.Flush(dst)
	}
}

// Factors returns by region the spread of its mean over the mean spread of its cells, once every tile has
// been added. Each has a row per lead, and a column per init of the run. A single cell keeps its own spread.
func (g *Regions) Factors() []f32.Matrix {
	factors := make([]f32.Matrix, len(g.cells))
	for region := range factors {
		factors[region] = g.factorsOf(region)
	}
	return factors
}

func (g *Regions) factorsOf(region int) f32.Matrix {
	factors := f32.New(g.run.Leads(), g.run.Inits.Len())
	if field.Fill(factors.Data, 1); len(g.cells[region]) <= 1 {
		return factors
	}
	sums := g.newSums()
	for _, lane := range g.lanes {
		f32.AddScaled(sums.Data[:len(lane.sums[region].Data)], 1, lane.sums[region].Data)
	}
	for lead := 1; lead <= factors.Rows; lead++ {
		variances := g.fittedVariances(g.cells[region], lead)
		for init := range g.run.Inits.All() {
			factors.Row(lead - 1)[init-g.run.Inits.From] = g.factor(atLead(sums, lead), variances, init-g.inits.From, lead)
		}
	}
	return factors
}

// fittedVariances returns by init a multiple of some cells' mean variance in training, which tells the season's share in it.
func (g *Regions) fittedVariances(cells []int, lead int) []float32 {
	variances, curves := make([]float32, g.inits.Len()), g.errors.filters.Variances(lead)
	for term := range climatology.AnnualTerms {
		weight := g.run.Reader.Mesh.Mean(cells, func(cell int) float64 { return float64(curves.Row(cell)[term]) })
		f32.AddScaled(variances, float32(weight), g.run.Reader.Basis(g.inits).Row(term))
	}
	return variances
}

// factor returns that of the init in one column of a lead's sums.
func (g *Regions) factor(sums f32.Matrix, variances []float32, column, lead int) float32 {
	var squared, expected, net, gross float64
	var count int
	decay := math.Exp2(-1.0 / halfLife)
	for i := column - lead - engine.Recall + 1; i <= column-lead; i++ {
		miss, verified := float64(sums.Row(errorSum)[i]), float64(sums.Row(verifiedSum)[i])
		squared = decay*squared + miss*miss
		expected = decay*expected + verified*verified*float64(variances[i])
		net = decay*net + math.Abs(miss)
		gross = decay*gross + float64(sums.Row(absoluteSum)[i])
		if verified > 0 {
			count++
		}
	}
	spread := float64(sums.Row(spreadSum)[column]) / float64(sums.Row(knownSum)[column])
	if count < leastVerified || !(net > 0 && expected > 0 && spread > 0) {
		return 1
	}
	own := ownWidening * math.Sqrt(squared/expected*float64(variances[column])) / spread
	uncancelled := net / gross
	return float32(math.Sqrt(ownShare*own*own + (1-ownShare)*uncancelled*uncancelled))
}
