package verify

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheTableForAFloorScoresAsTheDistributionDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		spread := float32(math.Exp(random.NormFloat64()))
		mean := spread * FarDistance * float32(math.Exp(-8*random.Float64()))
		if random.IntN(5) == 0 {
			mean = []float32{0, -mean}[random.IntN(2)]
		}
		floor := Shape{Max: math.Inf(1)}
		d := floor.Distribution(float64(mean), float64(spread))
		observed := []float64{0, -0.1, d.At(random.NormFloat64()), 3 * random.Float64()}[random.IntN(4)]
		threshold := []float64{0, float64(spread) * random.NormFloat64()}[random.IntN(2)]
		miss := d.Above(threshold) - float64(indicator(observed > threshold))

		// With room for eight forecasts, this takes the fast path where there is one.
		eight := func(v float32) []float32 { return slices.Repeat([]float32{v}, 8) }
		var got [1]Sums
		ScoreEach(got[:], Cells{
			Weight: eight(1), Forecast: eight(mean), Spread: eight(spread), Observed: eight(float32(observed)),
			Threshold: eight(float32(threshold)), Climatology: eight(0), Shapes: Shapes{floor},
		}, 8)
		// Both interpolate between the same knots, this one later. Coverage has a corner between two of them.
		want := Sums{CRPS: d.CRPS(observed), Covered: d.Covered(observed), Brier: miss * miss}
		if s := got[0]; s.CRPS < 0 || math.Abs(s.CRPS-want.CRPS) > 1e-3*float64(spread) || math.Abs(s.Covered-want.Covered) > 0.02 || math.Abs(s.Brier-want.Brier) > 1e-5 {
			t.Fatalf("%g ± %g, observed %g, threshold %g: got %+v, want %+v", mean, spread, observed, threshold, s, want)
		}
	}
}
