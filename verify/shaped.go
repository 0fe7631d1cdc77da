package verify

import (
	"slices"
	"sync"
)

// A shapedScorer scores cells that have shapes. Most of the work is left to the fast sums of Gaussians:
// a forecast that is far from its bounds is one, and one near a floor is replaced by its latent one.
type shapedScorer struct {
	gaussians        // a copy of the cells', to be edited
	rest      []rest // by forecast
}

// A rest is what has to be added to the sums of the Gaussians.
type rest struct{ crps, covered, brier float64 }

var shapedScorers = sync.Pool{New: func() any { return new(shapedScorer) }}

func hasShapes(shapes Shapes) bool {
	return slices.ContainsFunc(shapes, func(s Shape) bool { return !s.IsPlain() })
}

func scoreShaped(sums []Sums, c *Cells, stride int) {
	s := shapedScorers.Get().(*shapedScorer)
	defer shapedScorers.Put(s)
	s.reset(c, len(sums))
	for row := 0; row*stride < len(c.Weight); row++ {
		switch shape := c.Shapes.At(row); {
		case shape.IsPlain():
		case shape.hasOnlyFloor():
			s.takeNearFloor(c, shape, row*stride)
		default:
			s.takeNear(c, shape, row*stride)
		}
	}
	score(sums, c, &s.gaussians, stride)
	for j, r := range s.rest {
		sums[j].CRPS += r.crps
		sums[j].Covered += r.covered
		sums[j].Brier += r.brier
	}
}

func (s *shapedScorer) reset(c *Cells, forecasts int) {
	s.mean = append(s.mean[:0], c.Forecast...)
	s.spread = append(s.spread[:0], c.Spread...)
	s.observed = append(s.observed[:0], c.Observed...)
	s.weight = append(s.weight[:0], c.Weight...)
	s.eventWeight = append(s.eventWeight[:0], c.Weight...)
	if s.threshold = append(s.threshold[:0], c.Threshold...); c.Threshold == nil {
		s.threshold = nil
	}
	s.rest = append(s.rest[:0], make([]rest, forecasts)...)
}

// takeNear takes those of a cell's forecasts, from an index on, that are near a bound.
func (s *shapedScorer) takeNear(c *Cells, shape Shape, from int) {
	least, greatest := float32(shape.Min), float32(shape.Max)
	for j := range s.rest {
		i := from + j
		value, reach := c.Climatology[i]+c.Forecast[i], FarDistance*c.Spread[i]
		isFar := !shape.Skewed && value-least > reach && greatest-value > reach
		if c.Weight[i] != 0 && !isFar {
			s.take(&s.rest[j], c, shape, i)
		}
	}
}

// take scores the forecast at an index by its distribution, and leaves it out of the Gaussians.
func (s *shapedScorer) take(r *rest, c *Cells, shape Shape, i int) {
	base, weight := c.Climatology[i], float64(c.Weight[i])
	d := shape.Distribution(shape.Sum(base, c.Forecast[i]), float64(c.Spread[i]))
	observed := shape.Sum(base, c.Observed[i])
	r.crps += weight * d.CRPS(observed)
	r.covered += weight * d.Covered(observed)
	if c.Threshold != nil {
		threshold := shape.Sum(base, c.Threshold[i])
		miss := d.Above(threshold) - float64(indicator(observed > threshold))
		r.brier += weight * miss * miss
	}
	s.weight[i] = 0
	s.eventWeight[i] = 0
}
