package bounds

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/climatology"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/tile"
	"github.com/forecastd/forecastd/verify"
)

// A deviation is the standard deviation of anomalies.
const (
	// slack is by how many deviations values may pass a bound. Packing and interpolation take rain a little below zero.
	slack = 0.1
	// mostBeyond is the share of the values that may lie further beyond a bound that the user has given.
	mostBeyond = 0.01
	// farDeviations is how far a bound must be from every value of a cell for no forecast to reach it.
	farDeviations = 8
	// reachDeviations is the distance from a bound within which errors shrink. It was chosen on held-out training steps.
	reachDeviations = 2
	// leastClimate is the size of the seasonal curves, in deviations, under which values may be anomalies.
	leastClimate = 2
	// leastSkewness is that of anomalies from which an amount is skewed. Monthly rain has twice as much.
	leastSkewness = 0.5
)

// A side is the lower or the upper one. Multiplied by its sign, either is the lower.
type side struct {
	sign         float32
	key, beyond  string
	given        *float64
	suggestedFor func(field.Limits) []float32
}

func (g Given) sides() [2]side {
	return [2]side{
		{1, "min", "below", g.Min, func(l field.Limits) []float32 { return l.Least }},
		{-1, "max", "above", g.Max, func(l field.Limits) []float32 { return l.Greatest }},
	}
}

// A quantity is the cells that share a shape: those of a field, or one series.
type quantity struct {
	cells      field.Span
	name       string
	unit       float32
	deviation  float32 // the root mean square of its cells'
	hasClimate bool    // its values are plainly no anomalies
	limits     field.Limits
}

// A survey holds what is known of the steps that bounds are found from. Values are in the units of their cells.
type survey struct {
	*engine.Training
	quantities []quantity
	sides      [2]side
	edges      [2][]edge // by side and cell
	counts     []int     // of each cell's values
}

// Find learns the bounds of a training's steps. The limits are those of the field or of each series, and may be nil.
// It must come before any pass that subtracts curves from the values, whose rounding would hide where they pile up.
func Find(ctx context.Context, t *engine.Training, layout *engine.Layout, given Given, limits []field.Limits) (*Bounds, error) {
	s := &survey{Training: t, quantities: quantitiesOf(t, layout, limits), sides: given.sides()}
	if err := s.findEdges(ctx); err != nil {
		return nil, err
	}
	b := &Bounds{reaches: f32.New(len(layout.Mask), 1)}
	shapes := make([]verify.Shape, len(s.quantities))
	for i, q := range s.quantities {
		var err error
		if shapes[i], err = s.shape(q, b.reaches.Data); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(shapes, func(s verify.Shape) bool { return !s.IsPlain() }) {
		return &Bounds{}, nil
	}
	if err := s.findSkew(ctx, shapes); err != nil {
		return nil, err
	}
	b.Shapes = shapes
	if t.Reader.Frame.Grid.IsSeries() {
		b.Shapes = make(verify.Shapes, layout.GridCells)
		for cell, index := range layout.Mask {
			b.Shapes[index] = shapes[cell]
		}
	}
	return b, b.findCalmMonths(ctx, t, layout)
}

func quantitiesOf(t *engine.Training, layout *engine.Layout, limits []field.Limits) (quantities []quantity) {
	grid, all := t.Reader.Frame.Grid, field.Span{To: len(layout.Mask)}
	spans := []field.Span{all}
	if grid.IsSeries() {
		spans = all.Split(1)
	}
	for _, cells := range spans {
		q := quantity{cells: cells, name: "the values", unit: layout.UnitAt(cells.From)}
		position := 0
		if grid.IsSeries() {
			position = layout.Mask[cells.From]
			q.name += " of " + grid.Names[position]
		}
		if position < len(limits) {
			q.limits = limits[position]
		}
		var variance, climate float64
		for cell := range cells.All() {
			variance += math.Pow(float64(t.Climate.Deviations[cell]), 2)
			annual := t.Climate.Curves.Row(cell)[:climatology.AnnualTerms]
			climate += f32.Dot(annual, annual)
		}
		q.deviation = float32(math.Sqrt(variance / float64(cells.Len())))
		q.hasClimate = climate > leastClimate*leastClimate*variance
		quantities = append(quantities, q)
	}
	return quantities
}

func (s *survey) quantityAt(cell int) *quantity { return &s.quantities[min(cell, len(s.quantities)-1)] }

func (s *survey) findEdges(ctx context.Context) error {
	cells := s.Reader.Mesh.Cells()
	s.edges = [2][]edge{make([]edge, cells), make([]edge, cells)}
	s.counts = make([]int, cells)
	buffers := tile.PerLane(s.Reader, func() []float32 { return make([]float32, 0, s.Steps.Len()) })
	return s.Reader.Each(ctx, tile.Pass{}, func(t *tile.Tile) error {
		for cell := range t.Cells.All() {
			values := t.Mean.AppendValues(buffers[t.Lane], cell, s.Steps)
			s.counts[cell] = len(values)
			q := s.quantityAt(cell)
			for i, side := range s.sides {
				stated := float32(math.Inf(-1))
				if side.given != nil {
					stated = side.sign*float32(*side.given)/q.unit - slack*q.deviation
				}
				s.edges[i][cell] = edgeOf(values, stated-f32.Resolution(stated))
				f32.Scale(values, -1)
			}
		}
		return nil
	})
}

// shape returns the bounds of a quantity, and sets the reaches of its cells that come near them.
func (s *survey) shape(q quantity, reaches []float32) (verify.Shape, error) {
	var signed [2]float64
	for i := range s.sides {
		bound, err := s.lowerBound(q, i)
		if err != nil {
			return verify.Shape{}, err
		}
		signed[i] = math.Inf(-1)
		for cell := range q.cells.All() {
			deviation := s.Climate.Deviations[cell]
			far := farDeviations*max(deviation, q.deviation) + s.Climate.Resolution(cell)
			// A series is cheap to check, and the mean of several has a bound only if they all have.
			checked := s.Reader.Frame.Grid.IsSeries()
			if bound > -math.MaxFloat32 && (checked || s.edges[i][cell].least-bound/q.unit <= far) {
				signed[i] = float64(bound)
				reaches[cell] = reachDeviations*deviation + s.Climate.Resolution(cell)
			}
		}
	}
	shape := verify.Shape{Min: signed[0], Max: -signed[1]}
	if math.IsInf(shape.Min, -1) && math.IsInf(shape.Max, 1) || shape.Min >= shape.Max {
		clear(reaches[q.cells.From:q.cells.To])
		return verify.Shape{}, nil
	}
	return shape, nil
}

// lowerBound returns a side's bound times its sign. That is the one given, or else the tightest
// of those suggested that the values keep to, and of a value at which they pile up.
func (s *survey) lowerBound(q quantity, i int) (float32, error) {
	side, edges := s.sides[i], s.edges[i][q.cells.From:q.cells.To]
	least, piled := lowest(edges)
	least = withoutRounding(least * q.unit)
	if side.given != nil {
		var beyond, count int
		for cell := range q.cells.All() {
			beyond += s.edges[i][cell].belowStated
			count += s.counts[cell]
		}
		if share := float64(beyond) / float64(count); share > mostBeyond {
			return 0, fmt.Errorf("bounds: %s is %g, but %.0f%% of %s lie %s it, as far as %g",
				side.key, *side.given, 100*share, q.name, side.beyond, side.sign*least)
		}
		return side.sign * float32(*side.given), nil
	}
	bound := float32(math.Inf(-1))
	if piled {
		bound = least
	}
	for _, suggested := range side.suggestedFor(q.limits) {
		// Anomalies soon break a bound of zero, but may keep above freezing for years.
		doubtful := side.sign > 0 && suggested < 0 && !q.hasClimate
		if signed := side.sign * suggested; !doubtful && signed <= least+slack*q.deviation*q.unit {
			bound = max(bound, signed)
		}
	}
	return bound, nil
}

// withoutRounding returns a value to the digits that survive its division by a unit.
func withoutRounding(v float32) float32 {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.6g", v), 32)
	return float32(rounded)
}

// findSkew marks the shapes of amounts, which have no bound but zero, if their anomalies are skewed.
func (s *survey) findSkew(ctx context.Context, shapes []verify.Shape) error {
	amount := verify.Shape{Max: math.Inf(1)}
	if !slices.Contains(shapes, amount) {
		return nil
	}
	cubes := make([]float64, len(s.counts)) // by cell, their mean
	buffers := tile.PerLane(s.Reader, func() f32.Matrix { return f32.New(tile.Cells, s.Steps.Len()) })
	err := s.Reader.Each(ctx, tile.Pass{}, func(t *tile.Tile) error {
		usual := buffers[t.Lane].SliceRows(0, t.Cells.Len())
		f32.Mul(usual, 1, t.Rows(s.Climate.Curves), s.Reader.Basis(s.Steps), 0)
		for cell := range t.Cells.All() {
			for step, v := range t.Mean.Values(cell, s.Steps) {
				anomaly := v - usual.Row(cell - t.Cells.From)[step-s.Steps.From]
				cubes[cell] += float64(anomaly * anomaly * anomaly)
			}
			cubes[cell] /= float64(max(1, s.counts[cell]))
		}
		return nil
	})
	for i, q := range s.quantities {
		var excess float64
		for cell := range q.cells.All() {
			excess += cubes[cell] - leastSkewness*math.Pow(float64(s.Climate.Deviations[cell]), 3)
		}
		shapes[i].Skewed = shapes[i] == amount && excess > 0
	}
	return err
}
