package forecast

import (
	"testing"

	"github.com/forecastd/forecastd/field"
)

func TestBaselinesFromTheInitsAloneAreThoseIssued(t *testing.T) {
	grid := regularGrid(3, 4)
	for name, h := range map[string]field.History{
		"weeks":         redNoise(grid, field.Week, 7*170, 1),
		"rolling weeks": field.RollingWeeks(redNoise(grid, field.Day, 7*170, 1)),
	} {
		t.Run(name, func(t *testing.T) {
			fit, request := train(t, h, rollingStart, Settings{Leads: 3, Models: []Spec{{Kind: Blend, Tuner: "none"}}})
			request.Methods = Baselines()
			targets := []Target{{0, 3}, {7, 2}, {7, 3}, {8, 1}, {40, 2}}
			axis := h.Frame().Axis
			inits := &field.Series{Grid: grid, Step: axis.Step, Start: axis.Stamp(rollingStart), Means: make([][]float32, 41)}
			var want []Fields
			for _, target := range targets {
				values, err := field.ReadField(t.Context(), h, rollingStart+target.Init)
				check(t, err)
				inits.Means[target.Init] = values
				want = append(want, issue(t, fit, h, rollingStart+target.Init, request).Leads[target.Lead-1])
			}
			got, err := fit.BaselinesFrom(t.Context(), inits, targets)
			check(t, err)
			identical(t, "baselines", got, want)
		})
	}
}
