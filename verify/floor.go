package verify

import (
	"math"
	"sync"
)

// A global hindcast of sea temperature has a hundred million forecasts near freezing. This file scores
// a shape that has only such a floor, with all that depends on the mean's distance from it in one table.

func (s Shape) hasOnlyFloor() bool { return !s.Skewed && math.IsInf(s.Max, 1) }

// A floorKnot describes the forecast with a spread of 1 at one of the distances of a [latentTable].
type floorKnot struct {
	latentKnot
	censored       float64 // what the latent Gaussian's CRPS has from below the floor, in its own scales
	crps, coverage float64 // of an observation on the floor
}

var floorTable = sync.OnceValue(func() (table *[distanceKnots + 1]floorKnot) {
	table = new([distanceKnots + 1]floorKnot)
	for i, k := range oneBoundTable() {
		d := Distribution{Shape{Max: math.Inf(1)}, k.depth / k.narrowing, 1 / k.narrowing}
		table[i] = floorKnot{k, squaredOnce(-k.depth), d.CRPS(0), d.Covered(0)}
	}
	return table
})

// takeNearFloor is [shapedScorer.takeNear] for a floor. It replaces a forecast by its latent Gaussian, in heights over the floor.
func (s *shapedScorer) takeNearFloor(c *Cells, shape Shape, from int) {
	table, floor := floorTable(), float32(shape.Min)
	sureCoverage := Distribution{Shape: shape, Location: shape.Min}.Covered(shape.Min)
	n := len(s.rest)
	weights, means, spreads, observations := s.weight[from:][:n], s.mean[from:][:n], s.spread[from:][:n], s.observed[from:][:n]
	for j, base := range c.Climatology[from:][:n] {
		if base+means[j]-floor > FarDistance*spreads[j] || weights[j] == 0 {
			continue
		}
		r, weight := &s.rest[j], float64(weights[j])
		mean, observed := height(base, means[j], floor), height(base, observations[j], floor)
		if observed < 0 {
			s.take(r, c, shape, from+j)
			continue
		}
		observations[j] = observed
		if s.threshold != nil {
			threshold := height(base, s.threshold[from+j], floor)
			if threshold < 0 { // every value passes it
				threshold = -math.MaxFloat32
			}
			s.threshold[from+j] = threshold
		}
		if mean <= 0 { // the forecast is sure of the floor
			means[j], spreads[j] = 0, 0
			if observed == 0 {
				r.covered += weight * sureCoverage
				weights[j] = 0
			}
			continue
		}

		spread := spreads[j]
		if widest := mean / leastDistance; spread > widest {
			spread = widest
		}
		knot, share := knotOf(float64(mean / spread))
		a, b := &table[knot], &table[knot+1]
		scale := float64(spread) / between(a.narrowing, b.narrowing, share)
		means[j] = float32(scale * between(a.depth, b.depth, share))
		spreads[j] = float32(scale)
		if observed > 0 {
			r.crps -= weight * scale * between(a.censored, b.censored, share)
			continue
		}
		// That difference would lose its digits here, where nearly all may be censored.
		r.crps += weight * float64(spread) * between(a.crps, b.crps, share)
		r.covered += weight * between(a.coverage, b.coverage, share)
		weights[j] = 0
	}
}
