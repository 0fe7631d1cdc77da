// Package baseline holds the simple forecasts that a model has to beat.
package baseline

import (
	"context"
	"fmt"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/stored"
	"github.com/forecastd/forecastd/forecast/tile"
)

// A Rule is a model that needs nothing but the climatology. A pointer to one is its own predictor.
type Rule string

// The rules.
const (
	Persistence        Rule = "persistence"         // the init step, repeated
	Climatology        Rule = "climatology"         // no anomaly
	AnomalyPersistence Rule = "anomaly_persistence" // the init's anomaly
	DampedPersistence  Rule = "damped_persistence"  // that anomaly, times its regression coefficient
	DampedSpread       Rule = "damped_spread"       // no forecast, but the standard deviation of that one
)

// Fit implements [engine.Model].
func (rule Rule) Fit(context.Context, *engine.Training) (engine.Predictor, error) { return &rule, nil }

// Start implements [engine.Predictor].
func (rule *Rule) Start(_ context.Context, r *engine.Run) (engine.Forecaster, error) {
	switch *rule {
	case Persistence:
		climatology := r.Curves(r.Climate.Curves, f32.Matrix{})
		return func(dst f32.Matrix, t *tile.Tile, lead int) {
			f32.AddScaledTo(dst.Flat(), climatology(t, 0).Data, -1, climatology(t, lead).Data)
			f32.AddScaled(dst.Flat(), 1, r.Anomalies(t).Data)
		}, nil
	case Climatology:
		return func(dst f32.Matrix, _ *tile.Tile, _ int) { clear(dst.Flat()) }, nil
	case AnomalyPersistence:
		return func(dst f32.Matrix, t *tile.Tile, _ int) { copy(dst.Flat(), r.Anomalies(t).Data) }, nil
	case DampedPersistence:
		return func(dst f32.Matrix, t *tile.Tile, lead int) {
			damping, anomalies := t.Rows(r.Climate.Damping), r.Anomalies(t)
			clear(dst.Flat())
			for i := range dst.Rows {
				f32.AddScaled(dst.Row(i), damping.Row(i)[lead-1], anomalies.Row(i))
			}
		}, nil
	case DampedSpread:
		return func(dst f32.Matrix, t *tile.Tile, lead int) {
			spreads := t.Rows(r.Climate.DampedSpread)
			for i := range dst.Rows {
				field.Fill(r.AtInits(dst.Row(i)), spreads.Row(i)[lead-1])
			}
		}, nil
	default:
		return nil, fmt.Errorf("there is no baseline %q", string(*rule))
	}
}

// Kind implements [stored.Part].
func (*Rule) Kind() string { return "baseline" }

// Store implements [stored.Part].
func (rule *Rule) Store(c *stored.Codec) { c.Value("rule", rule) }
