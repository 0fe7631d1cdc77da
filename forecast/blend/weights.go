package blend

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/internal/numeric/linalg"
)

// These are in units of the prior's squared error.
const (
	sumPenalty = 1e4  // on the weights' not adding up to one; it leaves them within about 1e-5 of that
	ridge      = 1e-6 // settles the weights of members that are alike
	leastError = 1e-9 // that can be told from rounding
)

const (
	// mostCorrection bounds the weight of a correction. One that has shrunk to almost nothing would take any.
	mostCorrection = 2
	// halfTrustGain is the gain in squared error, on folds that they were not fitted to, at which learned weights
	// count as much as the prior. Folds learn from less than the final fit does, and so favour the simpler members.
	halfTrustGain = 0.1
	// leastTrust is that below which learned weights would barely move a forecast. The blend then keeps its prior.
	leastTrust = 0.01
)

// learnWeights returns the members' weights by lead, given their moments on each fold.
// They are the prior's, moved towards those of least squared error as far as that has been shown to help.
func (m Model) learnWeights(folds []engine.Moments) ([][]float64, error) {
	gain, err := m.validatedGain(folds)
	if err != nil {
		return nil, err
	}
	trust := gain * gain / (gain*gain + halfTrustGain*halfTrustGain) // a small gain is mostly chance
	if trust < leastTrust {
		trust = 0
	}
	weights := make([][]float64, len(folds[0]))
	for i := range weights {
		prior := m.prior(i + 1)
		best, err := m.bestWeights(pooled(folds, i+1), prior)
		if err != nil {
			return nil, err
		}
		floats.Sub(best, prior)
		weights[i] = floats.AddScaledTo(best, prior, trust, best)
	}
	return weights, nil
}

// validatedGain returns how much larger the prior's squared error is than that of weights which were
// fitted to the other folds, as a share of theirs and over all leads. A single fold must judge itself.
func (m Model) validatedGain(folds []engine.Moments) (float64, error) {
	var ratios []float64
	for i := range folds[0] {
		prior := m.prior(i + 1)
		var priorError, learnedError float64
		for k, fold := range folds {
			others := folds
			if len(folds) > 1 {
				others = slices.Delete(slices.Clone(folds), k, k+1)
			}
			best, err := m.bestWeights(pooled(others, i+1), prior)
			if err != nil {
				return 0, err
			}
			// Halfway, since that is about where the weights end up if they are trusted at all.
			floats.Add(best, prior)
			floats.Scale(0.5, best)
			priorError += squaredError(fold[i], prior)
			learnedError += squaredError(fold[i], best)
		}
		if priorError > 0 {
			ratios = append(ratios, max(leastError, learnedError/priorError))
		}
	}
	if ratios == nil {
		return 0, nil
	}
	return max(0, float64(len(ratios))/floats.Sum(ratios)-1), nil
}

// pooled returns the sum of some folds' moments at a lead.
func pooled(folds []engine.Moments, lead int) *mat.Dense {
	sum := mat.DenseCopyOf(folds[0][lead-1])
	for _, fold := range folds[1:] {
		sum.Add(sum, fold[lead-1])
	}
	return sum
}

// bestWeights returns the non-negative weights of least squared error. The held-out years are a
// small sample, so they may not rescale the forecast: the weights of all but corrections add up to one.
func (m Model) bestWeights(moments *mat.Dense, prior []float64) ([]float64, error) {
	priorError := squaredError(moments, prior)
	if priorError <= 0 {
		return slices.Clone(prior), nil
	}
	n := len(m.Members)
	summed := mat.NewVecDense(n+1, slices.Repeat([]float64{1}, n+1))
	for i, member := range m.Members {
		if member.Correction {
			summed.SetVec(i, 0)
		}
	}
	var penalized mat.Dense
	penalized.RankOne(moments, sumPenalty*priorError, summed, summed)
	gram := mat.DenseCopyOf(penalized.Slice(0, n, 0, n))
	linalg.AddDiagonal(gram, ridge*priorError)
	weights, err := linalg.NonNegative(gram, penalized.RawRowView(n)[:n])
	for i := range weights {
		weights[i] = min(mostCorrection, weights[i])
	}
	return weights, err
}

func squaredError(moments *mat.Dense, weights []float64) float64 {
	v := mat.NewVecDense(len(weights)+1, append(slices.Clone(weights), -1))
	return mat.Inner(v, moments, v)
}
