package engine

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/tile"
	"github.com/forecastd/forecastd/internal/numeric/linalg"
)

// A Sum is a predictor whose forecast is a weighted sum of others'. Its errors follow from theirs, with no further replay.
type Sum interface {
	Predictor
	// Terms returns the same predictors at every lead, and their weights at one.
	Terms(lead int) ([]Predictor, []float64)
}

// Moments hold by lead the weighted inner products, over held-out inits, of some forecasts and, last, of the observations.
type Moments []*mat.Dense

// SquaredError returns that of one of the forecasts.
func (m Moments) SquaredError(forecast, lead int) float64 {
	products := m[lead-1]
	observed := products.RawMatrix().Rows - 1
	return max(0, products.At(forecast, forecast)-2*products.At(forecast, observed)+products.At(observed, observed))
}

// Moments fits some models on every fold, and pools their moments.
func (f Folds) Moments(ctx context.Context, models ...Model) (Moments, error) {
	return f.pool(ctx, func(fold *Training) ([]Predictor, error) { return fold.FitAll(ctx, models) })
}

func (f Folds) pool(ctx context.Context, fit func(fold *Training) ([]Predictor, error)) (Moments, error) {
	var pooled Moments
	for _, fold := range f {
		predictors, err := fit(fold)
		if err != nil {
			return nil, err
		}
		moments, err := fold.moments(ctx, predictors)
		if err != nil {
			return nil, err
		}
		for i := range pooled {
			moments[i].Add(moments[i], pooled[i])
		}
		pooled = moments
	}
	return pooled, nil
}

// A pair is two predictors, of which nil stands for the observations.
type pair [2]Predictor

// moments returns those of some predictors that were fitted on a fold.
func (t *Training) moments(ctx context.Context, predictors []Predictor) (Moments, error) {
	predictors = append(slices.Clip(predictors), nil)
	var terms []Predictor
	for _, p := range predictors {
		expand(p, 1, 1, func(term Predictor, _ float64) {
			if !slices.Contains(terms, term) {
				terms = append(terms, term)
			}
		})
	}
	if err := t.measure(ctx, terms); err != nil {
		return nil, err
	}
	moments := make(Moments, t.Leads())
	for i := range moments {
		products := mat.NewDense(len(terms), len(terms), nil)
		products.Apply(func(a, b int, _ float64) float64 { return t.products[pair{terms[a], terms[b]}][i] }, products)
		weights := mat.NewDense(len(predictors), len(terms), nil)
		for row, p := range predictors {
			expand(p, i+1, 1, func(term Predictor, weight float64) { weights.RawRowView(row)[slices.Index(terms, term)] += weight })
		}
		moments[i] = linalg.Product(linalg.Product(weights, products), weights.T())
	}
	return moments, nil
}

// expand calls add for each predictor in p that is no [Sum].
func expand(p Predictor, lead int, scale float64, add func(term Predictor, weight float64)) {
	sum, ok := p.(Sum)
	if !ok {
		add(p, scale)
		return
	}
	terms, weights := sum.Terms(lead)
	for i, term := range terms {
		expand(term, lead, scale*weights[i], add)
	}
}

// AreEqualSums reports whether two predictors add up the same others with the same weights, at every lead.
func AreEqualSums(a, b Predictor, leads int) bool {
	terms := func(p Predictor, lead int) map[Predictor]float64 {
		weights := map[Predictor]float64{}
		expand(p, lead, 1, func(term Predictor, weight float64) {
			if weight != 0 {
				weights[term] += weight
			}
		})
		return weights
	}
	for lead := 1; lead <= leads; lead++ {
		if !maps.Equal(terms(a, lead), terms(b, lead)) {
			return false
		}
	}
	return true
}

// measure replays the held-out inits if the inner product of some two of the terms is not known yet.
func (t *Training) measure(ctx context.Context, terms []Predictor) error {
	var unknown [][2]int
	for a := range terms {
		for b := range a + 1 {
			if t.products[pair{terms[a], terms[b]}] == nil {
				unknown = append(unknown, [2]int{a, b})
			}
		}
	}
	if unknown == nil {
		return nil
	}
	sums := tile.PerLane(t.Reader, func() *mat.Dense { return mat.NewDense(len(unknown), t.Leads(), nil) })
	err := t.Replay(ctx, t.HeldOut, terms, func(lane, lead int, series f32.Matrix) {
		for i, rows := range unknown {
			sums[lane].RawRowView(i)[lead-1] += f32.Dot(series.Row(rows[0]), series.Row(rows[1]))
		}
	})
	if err != nil {
		return err
	}
	if t.products == nil {
		t.products = map[pair][]float64{}
	}
	total := tile.Total(sums)
	for i, rows := range unknown {
		a, b := terms[rows[0]], terms[rows[1]]
		t.products[pair{a, b}] = total.RawRowView(i)
		t.products[pair{b, a}] = total.RawRowView(i)
	}
	return nil
}

// Replay forecasts from some inits of a fold, and calls add for each tile and lead. The series have a row
// per predictor, of which nil stands for the observations, and a column per cell and init. Each
// value is multiplied by the root of its cell's importance, or is zero if it cannot be verified.
func (t *Training) Replay(ctx context.Context, inits field.Span, predictors []Predictor, add func(lane, lead int, series f32.Matrix)) error {
	run := NewRun(t.Inputs, inits, 0)
	outputs, err := run.Start(ctx, predictors...)
	if err != nil {
		return err
	}
	for i, p := range predictors {
		if p == nil {
			outputs[i] = run.Truth()
		}
	}
	weights := run.Verified(t.roots)
	buffers := make([]f32.Matrix, t.Reader.Lanes())
	return t.Each(ctx, func(part *tile.Tile) error {
		series := buffers[part.Lane].Reuse(len(outputs), part.Cells.Len()*run.Columns.Len())
		buffers[part.Lane] = series
		for lead := 1; lead <= t.Leads(); lead++ {
			for i, output := range outputs {
				f32.MulTo(series.Row(i), output(part, lead).Data, weights(part, lead).Data)
			}
			add(part.Lane, lead, series)
		}
		return nil
	})
}
