package verify

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// Distances are from a mean to a bound, in standard deviations.
const (
	// FarDistance is the distance from which a bound that is not skewed changes nothing: 3e-5 of a Gaussian lies beyond it.
	FarDistance = 4
	// leastDistance is that of a forecast which gives its bound a probability of about 0.9999.
	leastDistance = 1.0 / 128
	// leastBalanced is the least geometric mean of the distances to two bounds. At 1, only the bounds themselves would be possible.
	leastBalanced = 1.0625
)

// Distribution returns the one of this shape that has a mean and a standard deviation, as far as [Shape.Limit]
// allows them. They are matched to about a thousandth of the standard deviation.
func (s Shape) Distribution(mean, spread float64) Distribution {
	mean, spread = s.Limit(mean, spread)
	below, above := mean-s.Min, s.Max-mean
	switch {
	case s.Skewed && below < FarDistance*spread:
		depth, narrowing := skewedTable().at(below / spread)
		scale := math.Sqrt(spread) / narrowing
		return Distribution{s, depth * scale, scale}
	case s.Skewed:
		// Nothing is censored, so the moments are those of a squared Gaussian.
		squaredLocation := math.Sqrt(below*below - spread*spread/2)
		return Distribution{s, math.Sqrt(squaredLocation), math.Sqrt(below - squaredLocation)}
	case s.IsPlain():
		return Distribution{s, mean, spread}
	case below <= above && below < FarDistance*spread:
		depth, scale := censoredLatent(below, above, spread)
		return Distribution{s, s.Min + depth*scale, scale}
	case above < FarDistance*spread:
		depth, scale := censoredLatent(above, below, spread)
		return Distribution{s, s.Max - depth*scale, scale}
	default:
		return Distribution{s, mean, spread}
	}
}

// censoredLatent takes the room between a mean and its nearer and farther bounds. It returns
// the latent Gaussian's scale, and by how many of those its mean lies inside the nearer bound.
func censoredLatent(nearer, farther, spread float64) (depth, scale float64) {
	distance := nearer / spread
	if math.IsInf(farther, 1) {
		depth, narrowing := oneBoundTable().at(distance)
		return depth, spread / narrowing
	}
	position := closenessKnots * closestFarther(distance) * spread / farther
	i := min(int(position), closenessKnots-1)
	share := position - float64(i)
	tables := twoBoundTables()
	depth, narrowing := tables[i].at(distance)
	nextDepth, nextNarrowing := tables[i+1].at(distance)
	return between(depth, nextDepth, share), spread / between(narrowing, nextNarrowing, share)
}

// closestFarther returns the least distance to the farther bound that goes with one to the nearer.
func closestFarther(distance float64) float64 {
	return max(distance, leastBalanced*leastBalanced/distance)
}

// No closed form gives a latent Gaussian from the moments, and a hindcast needs millions, so they are tabulated.
// The knots of the distance are the floats that have only a few leading bits, which need no logarithm to be found.
const (
	knotBits       = 5
	knotShift      = 52 - knotBits
	firstKnot      = (1023 - 7) << knotBits // leastDistance
	distanceKnots  = 9 << knotBits          // doublings from there to FarDistance
	closenessKnots = 48                     // of a second bound, from infinitely far to its closest
)

// A latentTable holds a latent Gaussian for each knot of the distance to the nearer bound.
type latentTable [distanceKnots + 1]latentKnot

type latentKnot struct {
	depth     float64 // of its mean inside that bound, in its own scales
	narrowing float64 // the standard deviation of the value over that scale, or the former's root if it is skewed
}

// knotOf returns the knot before a distance, and its share of the way to the next.
func knotOf(distance float64) (knot uint64, share float64) {
	bits := math.Float64bits(max(distance, leastDistance)) - firstKnot<<knotShift
	knot = min(bits>>knotShift, distanceKnots-1)
	return knot, float64(int64(bits-knot<<knotShift)) / (1 << knotShift)
}

func (t *latentTable) at(distance float64) (depth, narrowing float64) {
	i, share := knotOf(distance)
	a, b := t[i], t[i+1]
	return between(a.depth, b.depth, share), between(a.narrowing, b.narrowing, share)
}

func between(a, b, share float64) float64 { return a + share*(b-a) }

var (
	oneBoundTable  = sync.OnceValue(func() *latentTable { return censoredTable(0) })
	twoBoundTables = sync.OnceValue(func() (tables []*latentTable) {
		for i := range closenessKnots + 1 {
			tables = append(tables, censoredTable(float64(i)/closenessKnots))
		}
		return tables
	})
	skewedTable = sync.OnceValue(func() *latentTable {
		return newLatentTable(func(k latentKnot, _ float64) (mean, square float64) {
			moments := partialMoments(k.depth)
			return moments[2] / (k.narrowing * k.narrowing), moments[4] / math.Pow(k.narrowing, 4)
		})
	})
)

// censoredTable returns the table for a farther bound of some closeness, from 0 if there is none to 1.
func censoredTable(closeness float64) *latentTable {
	return newLatentTable(func(k latentKnot, distance float64) (mean, square float64) {
		moments := partialMoments(k.depth)
		mean, square = moments[1], moments[2]
		if closeness > 0 {
			width := k.narrowing * (distance + closestFarther(distance)/closeness)
			beyond := partialMoments(k.depth - width)
			mean -= beyond[1]
			square -= beyond[2] + 2*width*beyond[1]
		}
		return mean / k.narrowing, square / (k.narrowing * k.narrowing)
	})
}

// partialMoments returns E[max(0, depth + Z)ⁿ] for a standard normal Z, by n.
func partialMoments(depth float64) (moments [5]float64) {
	moments[0] = distuv.UnitNormal.CDF(depth)
	moments[1] = depth*moments[0] + distuv.UnitNormal.Prob(depth)
	for n := 2; n < len(moments); n++ {
		moments[n] = depth*moments[n-1] + float64(n-1)*moments[n-2]
	}
	return moments
}

// newLatentTable finds for each distance the knot whose value has that mean, and a standard deviation of 1.
// It uses Newton's method, from the farthest distance inwards, so that each knot starts from its neighbour.
func newLatentTable(moments func(k latentKnot, distance float64) (mean, square float64)) *latentTable {
	const (
		mostSteps = 50
		tolerance = 1e-7
		nudge     = 1e-6 // for the derivatives
	)
	var t latentTable
	k := latentKnot{depth: FarDistance, narrowing: 1}
	for i := distanceKnots; i >= 0; i-- {
		distance := math.Float64frombits(uint64(firstKnot+i) << knotShift)
		misses := func(depth, narrowing float64) (float64, float64) {
			mean, square := moments(latentKnot{depth, narrowing}, distance)
			return math.Log(mean / distance), math.Log(square - mean*mean)
		}
		for range mostSteps {
			f, g := misses(k.depth, k.narrowing)
			if math.Hypot(f, g) < tolerance {
				break
			}
			fDepth, gDepth := misses(k.depth+nudge, k.narrowing)
			fNarrow, gNarrow := misses(k.depth, k.narrowing*math.Exp(nudge))
			step := nudge / ((fDepth-f)*(gNarrow-g) - (fNarrow-f)*(gDepth-g))
			k.depth -= step * (f*gNarrow - g*fNarrow)
			k.narrowing *= math.Exp(-step * (g*fDepth - f*gDepth))
		}
		t[i] = k
	}
	return &t
}
