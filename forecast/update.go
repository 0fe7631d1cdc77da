package forecast

import (
	"context"
	"math"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/baseline"
	"github.com/forecastd/forecastd/forecast/climatology"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/tile"
)

// The more steps the models have, the less further ones teach them, and the longer training takes. So they are trained again
// once a record of n steps has grown by the share (n/retrainSteps)^retrainPower, or by mostGrowth.
// These keep the cost of waiting under 0.3% of the RMSE on real fields.
const (
	retrainSteps = 4400
	retrainPower = 1.5
	mostGrowth   = 0.2
)

// Outgrown reports whether models that were trained on some observed steps should be trained again on more.
func Outgrown(trained, steps int) bool {
	growth := min(mostGrowth, math.Pow(float64(trained)/retrainSteps, retrainPower))
	return float64(steps) >= (1+growth)*float64(trained)
}

// Updatable reports whether fits on a grid are ever updated. Those of series are always trained:
// a series may be much younger than its record, and waiting cost real ones up to 2% of their RMSE.
func Updatable(grid *field.Grid) bool { return !grid.IsSeries() }

// Update returns a fit on steps [0, steps) of h, for a fraction of what [Train] costs. The climatology
// and the baselines are fitted again, and the models keep what they have learned. The history must be
// the one that f was trained on, grown at its end, and the settings the same.
//
// It calls Train itself if the grid is not [Updatable], if the record has [Outgrown] the models,
// or if anything else is new to them.
func (f *Fit) Update(ctx context.Context, h field.History, steps int, s Settings) (*Fit, error) {
	h, steps = calendarSteps(h, steps)
	frame := h.Frame()
	observed := frame.Observed(field.Span{To: steps})
	complete := f.bounds != nil && len(f.failures) == 0
	current := len(observed) >= f.trainedSteps && !Outgrown(f.trainedSteps, len(observed))
	if !Updatable(frame.Grid) || !complete || !current || f.outsideHasGrown(frame, steps, s) {
		return Train(ctx, h, steps, s)
	}
	r, err := f.layout.Reader(h, frame, tile.Options{
		Steps:  field.Span{From: observed[0], To: observed[len(observed)-1] + 1},
		Memory: historyBytes,
	})
	if err != nil {
		return nil, err
	}
	if f.predictorsHaveGrown(r, s) {
		return Train(ctx, h, steps, s)
	}
	untrained := field.Span{From: observed[f.trainedSteps-1] + 1, To: r.Steps.To}
	if broken, err := f.bounds.Broken(ctx, r, untrained, &f.layout, s.Bounds); err != nil {
		return nil, err
	} else if broken {
		return Train(ctx, h, steps, s)
	}

	updated := *f
	if updated.climate, err = climatology.Fit(ctx, r, r.Steps, f.Leads()); err != nil {
		return nil, err
	}
	updated.climate.SetNormals(r, f.climate.Shrinkage)
	t := &engine.Training{Inputs: &engine.Inputs{Reader: r, Climate: updated.climate}, Steps: r.Steps, Seed: seedFor(s, r)}
	lim, err := t.Fit(ctx, baseline.LIM{Alone: true})
	if err != nil {
		return nil, err
	}
	updated.methods = slices.Clone(f.methods)
	for i, m := range f.methods {
		updated.methods[i].mean = withLIM(m.mean, lim)
	}
	return &updated, nil
}

// predictorsHaveGrown reports whether a predictor has begun since the fit was trained, or is still young.
func (f *Fit) predictorsHaveGrown(r *tile.Reader, s Settings) bool {
	if len(s.Predictors) != len(f.predictors) {
		return true
	}
	for i, p := range f.predictors {
		if Outgrown(p.Steps(s.Predictors[i].History, r)) {
			return true
		}
	}
	return false
}

// outsideHasGrown reports whether another system now has so many more starts that its bias and weights should be learned again.
func (f *Fit) outsideHasGrown(frame *field.Frame, steps int, s Settings) bool {
	for name, starts := range countStarts(s.Outside, frame.Axis.Stamp(steps)) {
		if learned := f.outsideStarts[name]; starts > learned && Outgrown(learned, starts) {
			return true
		}
	}
	return false
}

// withLIM returns p with its linear inverse model, if it has one, replaced. The other baselines follow the climate by themselves.
func withLIM(p, lim engine.Predictor) engine.Predictor {
	switch p := p.(type) {
	case *baseline.Propagator:
		return lim
	case engine.Composite:
		return p.Map(func(part engine.Predictor) engine.Predictor { return withLIM(part, lim) })
	default:
		return p
	}
}
