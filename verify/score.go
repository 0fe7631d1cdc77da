package verify

import "math"

// Cells holds a forecast and its outcome, cell by cell. Forecast, Observed and
// Threshold are anomalies. A cell that is not to be scored has weight zero and
// finite values.
type Cells struct {
	Weight, Forecast, Observed []float32
	Spread                     []float32 // the forecast's standard deviation; may be nil
	Threshold                  []float32 // of the event for the Brier score; may be nil
	// Members, if not nil, give the CRPS and the Brier score in place of Spread. Each is
	// laid out as Forecast is, and is NaN where it has no value. A scored cell needs one.
	Members [][]float32
	// Shapes, if not nil, holds those of the cells. Their bounds are on the values, so they need the Climatology that the anomalies are from.
	Shapes      Shapes
	Climatology []float32
}

// Score returns the sums of one forecast.
func Score(c Cells) Sums {
	var sums [1]Sums
	ScoreEach(sums[:], c, 1)
	return sums[0]
}

// ScoreEach scores len(sums) forecasts of the same cells at once, and overwrites
// sums. Forecast j of cell i is at index i*stride + j of each slice.
//
// It is fastest if the slices have room for len(sums) rounded up to a multiple of eight.
// A forecast's sums then do not depend on which others are scored with it.
func ScoreEach(sums []Sums, c Cells, stride int) {
	if c.Spread != nil && c.Members == nil && hasShapes(c.Shapes) {
		scoreShaped(sums, &c, stride)
		return
	}
	g := c.gaussians()
	score(sums, &c, &g, stride)
	if c.Members != nil {
		for j := range sums {
			sums[j].CRPS, sums[j].Brier = c.ensembleSums(j, stride)
		}
	}
}

// gaussians are the distributions of some [Cells], and are laid out alike. The spread and the threshold may be nil.
type gaussians struct {
	mean, spread, observed, threshold []float32
	weight                            []float32 // in the CRPS and the coverage
	eventWeight                       []float32 // in the Brier score
}

func (c *Cells) gaussians() gaussians {
	return gaussians{c.Forecast, c.Spread, c.Observed, c.Threshold, c.Weight, c.Weight}
}

// score sets the sums of errors from c, and the others from g.
func score(sums []Sums, c *Cells, g *gaussians, stride int) {
	for j := scoreFast(sums, c, g, stride); j < len(sums); j++ {
		sums[j] = c.errorSums(j, stride)
		sums[j].CRPS, sums[j].Covered = g.distributionSums(j, stride)
		sums[j].Brier = g.brierSum(j, stride)
	}
}

func (c *Cells) errorSums(first, stride int) (s Sums) {
	for i := first; i < len(c.Weight); i += stride {
		weight, forecast, observed := float64(c.Weight[i]), float64(c.Forecast[i]), float64(c.Observed[i])
		miss := forecast - observed
		s.Weight += weight
		s.SquaredError += weight * miss * miss
		s.AbsoluteError += weight * math.Abs(miss)
		s.Error += weight * miss
		s.AnomalyProduct += weight * forecast * observed
		s.ForecastAnomalySquare += weight * forecast * forecast
		s.ObservedAnomalySquare += weight * observed * observed
	}
	return s
}

func (g *gaussians) distributionSums(first, stride int) (crps, covered float64) {
	if g.spread == nil {
		return math.NaN(), math.NaN()
	}
	for i := first; i < len(g.weight); i += stride {
		weight, spread := g.weight[i], g.spread[i]
		miss := float32(math.Abs(float64(g.mean[i] - g.observed[i])))
		tail, density, z := normal(miss / spread)
		crps += float64(weight*miss) + float64(weight*spread*(2*(density-z*tail)-1/math.SqrtPi))
		covered += float64(weight * indicator(miss <= Z90*spread))
	}
	return crps, covered
}

func (g *gaussians) brierSum(first, stride int) (sum float64) {
	if g.spread == nil || g.threshold == nil {
		return math.NaN()
	}
	for i := first; i < len(g.weight); i += stride {
		miss := Exceedance(g.mean[i], g.spread[i], g.threshold[i]) - indicator(g.observed[i] > g.threshold[i])
		sum += float64(g.eventWeight[i] * miss * miss)
	}
	return sum
}

func indicator(b bool) float32 {
	var i int32
	if b {
		i = 1
	}
	return float32(i)
}
