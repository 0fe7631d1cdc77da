//go:build !noasm

package verify

import (
	"math"
	"slices"

	"golang.org/x/sys/cpu"
)

const (
	fastRows = 256 // the most cells that are summed in float32
	group    = 8   // forecasts that are scored in one sweep
)

// lanes is a register: a value for each forecast of a group.
type lanes [group]float32

func repeat(v float32) lanes { return lanes{v, v, v, v, v, v, v, v} }

// constants is read by the assembly, which gets its offsets from go_asm.h.
type constants struct {
	polynomial                                 [len(tailPolynomial)]lanes
	sign, one, half, sixteen, far, z90, rootPi lanes
}

var table = func() *constants {
	c := &constants{
		sign: repeat(math.Float32frombits(1 << 31)), one: repeat(1), half: repeat(0.5), sixteen: repeat(16),
		far: repeat(farthest), z90: repeat(Z90), rootPi: repeat(1 / math.SqrtPi),
	}
	for i, v := range tailPolynomial {
		c.polynomial[i] = repeat(v)
	}
	return c
}()

// groupSums are those of a group of forecasts, in the order in which the assembly stores them.
type groupSums struct {
	weight, squared, absolute, signed, product, forecastSquare, observedSquare lanes
	crps, covered                                                              lanes
	brier                                                                      lanes
}

// scoreFast scores groups of forecasts for as long as the slices hold whole ones, and returns how many it did.
func scoreFast(sums []Sums, c *Cells, g *gaussians, stride int) (done int) {
	rows := (len(c.Weight) + stride - 1) / max(1, stride)
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || rows < 1 || rows > fastRows {
		return 0
	}
	extent := (rows-1)*stride + group
	nan := repeat(float32(math.NaN()))
	for ; done < len(sums) && done+extent <= len(c.Weight); done += group {
		// The assembly checks no bounds, so this does.
		first := func(values []float32) *float32 { return &slices.Clip(values)[done : done+extent][0] }
		s := groupSums{crps: nan, covered: nan, brier: nan}
		errorSums(&s.weight, table, rows, stride, first(c.Weight), first(c.Forecast), first(c.Observed))
		if g.spread != nil {
			mean, observed, spread := first(g.mean), first(g.observed), first(g.spread)
			distributionSums(&s.crps, table, rows, stride, first(g.weight), mean, observed, spread)
			if g.threshold != nil {
				brierSums(&s.brier, table, rows, stride, first(g.eventWeight), mean, observed, spread, first(g.threshold))
			}
		}
		for j := range min(group, len(sums)-done) {
			sums[done+j] = Sums{
				Weight:                float64(s.weight[j]),
				SquaredError:          float64(s.squared[j]),
				AbsoluteError:         float64(s.absolute[j]),
				Error:                 float64(s.signed[j]),
				AnomalyProduct:        float64(s.product[j]),
				ForecastAnomalySquare: float64(s.forecastSquare[j]),
				ObservedAnomalySquare: float64(s.observedSquare[j]),
				CRPS:                  float64(s.crps[j]),
				Covered:               float64(s.covered[j]),
				Brier:                 float64(s.brier[j]),
			}
		}
	}
	return done
}

// A global hindcast scores over a billion values, and so gains seconds from the assembly.
// These mirror the methods of Cells and gaussians, and store their sums from dst on.

//go:noescape
func errorSums(dst *lanes, c *constants, rows, stride int, weight, forecast, observed *float32)

//go:noescape
func distributionSums(dst *lanes, c *constants, rows, stride int, weight, forecast, observed, spread *float32)

//go:noescape
func brierSums(dst *lanes, c *constants, rows, stride int, weight, forecast, observed, spread, threshold *float32)
