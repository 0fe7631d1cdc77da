package series

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/internal/numeric/linalg"
	"github.com/forecastd/forecastd/internal/numeric/seasonal"
)

// These are part of the baselines' definitions, as for a stream.
const (
	climateHarmonics = 3
	trendCycles      = 10 // the fewest to which a trend is fitted
	limModes         = 30
)

// baselines are those of a stream, on any axis. All are fitted to the training steps.
type baselines struct {
	values    *mat.Dense
	normals   *mat.Dense // the climatology of every step
	anomalies *mat.Dense
	damping   *mat.Dense // by lead and column, the regression of an anomaly on that at the init

	// The linear inverse model takes anomalies to their leading modes, repeats one step there, and takes them back.
	toModes, propagator, fromModes *mat.Dense
}

func (f *Forecaster) fitBaselines() (*baselines, error) {
	b := &baselines{values: f.Values, anomalies: new(mat.Dense)}
	terms := climateTerms(f.len(), f.trained, f.phase())
	fitter := seasonal.NewFitter(linalg.Rows(terms, 0, f.trained))
	_, count := terms.Dims()
	weights := mat.NewDense(len(f.Columns), count, nil)
	for j := range f.Columns {
		if err := fitter.Fit(weights.RawRowView(j), mat.Col(nil, j, f.Values)[:f.trained]); err != nil {
			return nil, err
		}
	}
	b.normals = linalg.Product(terms, weights.T())
	b.anomalies.Sub(f.Values, b.normals)
	b.fitDamping(f.trained, f.Settings.Leads)

	var now, next []int
	for step := range f.trained - 1 {
		if f.observed(step) && f.observed(step+1) {
			now = append(now, step)
			next = append(next, step+1)
		}
	}
	return b, b.fitLIM(now, next)
}

// climateTerms returns for each step the constant, the harmonics that the steps resolve, and a trend if training is long enough.
func climateTerms(steps, trained int, phase func(step int) float64) *mat.Dense {
	if phase == nil {
		phase = func(int) float64 { return 0 }
	}
	cycles := phase(trained) - phase(0)
	harmonics := 0
	if cycles > 0 {
		stepsPerCycle := math.Round(float64(trained) / cycles)
		harmonics = min(climateHarmonics, int(stepsPerCycle)/2)
	}
	seasonalTerms := 1 + 2*harmonics
	terms := mat.NewDense(steps, seasonalTerms+1, nil)
	for step := range steps {
		row := terms.RawRowView(step)
		seasonal.Harmonics(row[:seasonalTerms], phase(step))
		if cycles >= trendCycles {
			row[seasonalTerms] = float64(step) / float64(trained)
		}
	}
	return terms
}

func (b *baselines) fitDamping(trained, leads int) {
	_, columns := b.anomalies.Dims()
	b.damping = mat.NewDense(leads, columns, nil)
	for j := range columns {
		anomalies := mat.Col(nil, j, b.anomalies)[:trained]
		for lead := 1; lead <= min(leads, trained); lead++ {
			var products, squares float64
			for step, later := range anomalies[lead:] {
				if product := anomalies[step] * later; !math.IsNaN(product) {
					products += product
					squares += anomalies[step] * anomalies[step]
				}
			}
			b.damping.Set(lead-1, j, products/cmp.Or(squares, 1))
		}
	}
}

// fitLIM learns from some steps and those that follow them. Columns count alike, whatever their units.
func (b *baselines) fitLIM(now, next []int) error {
	x := linalg.Gather(nil, b.anomalies, now)
	_, columns := x.Dims()
	sizes := make([]float64, columns)
	for j := range sizes {
		sizes[j] = cmp.Or(floats.Norm(mat.Col(nil, j, x), 2), 1)
	}
	correlations := linalg.Product(x.T(), x)
	correlations.Apply(func(i, j int, v float64) float64 { return v / sizes[i] / sizes[j] }, correlations)
	_, modes, err := linalg.Eigen(correlations, min(limModes, columns, max(1, len(now)/2)))
	if err != nil {
		return err
	}
	b.toModes = new(mat.Dense)
	b.toModes.Apply(func(j, _ int, v float64) float64 { return v / sizes[j] }, modes.T())
	b.fromModes = new(mat.Dense)
	b.fromModes.Apply(func(_, j int, v float64) float64 { return v * sizes[j] }, modes)
	y := linalg.Gather(nil, b.anomalies, next)
	b.propagator, err = linalg.LeastSquares(linalg.Product(x, b.toModes), linalg.Product(y, b.toModes))
	return err
}

// A baseline sets dst to its forecasts from an init, a row for each of the first leads.
type baseline func(dst *mat.Dense, init int)

func (b *baselines) persistence(dst *mat.Dense, init int) {
	for lead := range dst.RawMatrix().Rows {
		dst.SetRow(lead, b.values.RawRowView(init))
	}
}

// withAnomaly sets dst to the climatology plus an anomaly, which is by lead from 0 and by column.
func (b *baselines) withAnomaly(dst *mat.Dense, init int, anomaly func(lead, j int) float64) {
	for lead := range dst.RawMatrix().Rows {
		forecast := dst.RawRowView(lead)
		for j, normal := range b.normals.RawRowView(init + 1 + lead) {
			forecast[j] = normal + anomaly(lead, j)
		}
	}
}

func (b *baselines) climatology(dst *mat.Dense, init int) {
	b.withAnomaly(dst, init, func(_, _ int) float64 { return 0 })
}

func (b *baselines) anomalyPersistence(dst *mat.Dense, init int) {
	b.withAnomaly(dst, init, func(_, j int) float64 { return b.anomalies.At(init, j) })
}

func (b *baselines) dampedPersistence(dst *mat.Dense, init int) {
	b.withAnomaly(dst, init, func(lead, j int) float64 { return b.damping.At(lead, j) * b.anomalies.At(init, j) })
}

func (b *baselines) lim(dst *mat.Dense, init int) {
	leads, _ := dst.Dims()
	modes, _ := b.propagator.Dims()
	path := mat.NewDense(leads+1, modes, nil)
	linalg.ProductTo(linalg.Rows(path, 0, 1), linalg.Rows(b.anomalies, init, init+1), b.toModes)
	for lead := range leads {
		for mode, v := range path.RawRowView(lead) {
			floats.AddScaled(path.RawRowView(lead+1), v, b.propagator.RawRowView(mode))
		}
	}
	b.withAnomaly(dst, init, linalg.Product(linalg.Rows(path, 1, leads+1), b.fromModes).At)
}
