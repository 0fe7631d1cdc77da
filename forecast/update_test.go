package forecast

import (
	"slices"
	"testing"

	"github.com/forecastd/forecastd/field"
)

func TestAnUpdateHasTheBaselinesOfANewFit(t *testing.T) {
	series := redNoise(regularGrid(4, 5), field.Week, 600, 1)
	anchor, request := train(t, series, 400, short)
	update := func(f *Fit, steps int) *Fit {
		updated, err := f.Update(t.Context(), series, steps, short)
		check(t, err)
		return updated
	}
	updated := update(anchor, 410)
	identical(t, "the weights", updated.Weights(), anchor.Weights())
	got := replayed(t, updated, series, 410, 500, request)
	identical(t, "the outcomes of an update of an update", replayed(t, update(update(anchor, 404), 410), series, 410, 500, request), got)

	fresh, _ := train(t, series, 410, short)
	for i, want := range replayed(t, fresh, series, 410, 500, request) {
		tolerance := 0.15 // a model's, beside anomalies of 1
		if IsBaseline(want.Method) {
			tolerance = 1e-4
		}
		near(t, want.Method, got[i].Value, want.Value, tolerance)
	}

	outgrown, _ := train(t, series, 412, short)
	identical(t, "the outcomes once the record has outgrown the models",
		replayed(t, update(anchor, 412), series, 412, 470, request), replayed(t, outgrown, series, 412, 470, request))
}

func TestAnUpdateOfSeriesIsANewFit(t *testing.T) {
	series := redNoise(field.NewSeriesGrid([]string{"north", "south"}), field.Week, 500, 1)
	anchor, request := train(t, series, 400, short)
	updated, err := anchor.Update(t.Context(), series, 410, short)
	check(t, err)
	fresh, _ := train(t, series, 410, short)
	identical(t, "the outcomes", replayed(t, updated, series, 410, 470, request), replayed(t, fresh, series, 410, 470, request))
}

func TestSeriesAreForecastAlikeWhateverTheirUnitsAndDates(t *testing.T) {
	const large, late = 1, 2
	series := redNoise(field.NewSeriesGrid([]string{"small", "large", "late"}), field.Week, 800, 1)
	for step := range 480 {
		series.Means[step][late] = field.Missing
	}
	outcomes := func() []Outcome {
		fit, request := train(t, series, 600, Settings{Leads: 2, Models: []Spec{{Kind: Kernel, Tuner: "none"}}})
		request.Regions = series.Grid.SeriesRegions()
		return slices.DeleteFunc(replayed(t, fit, series, 600, 798, request), func(o Outcome) bool { return o.Method != Kernel })
	}
	want := outcomes()
	for _, values := range series.Means {
		values[large] *= 1e4
	}
	var squares float64
	for i, o := range outcomes() {
		scale := 1.0
		if o.Region == large {
			scale = 1e4
		}
		near(t, "a forecast", o.Value/scale, want[i].Value, 1e-3)
		if o.Region == late && o.Lead == 1 {
			squares += o.Sums.SquaredError / 198
		}
	}
	atMost(t, "the squared error of the series that starts late, whose shocks have a variance of 0.36", squares, 0.5)
}

func TestABlendThatRepeatsTheKernelHasTheOutcomesOfItsOwnForecasts(t *testing.T) {
	series := redNoise(regularGrid(6, 8), field.Week, 720, 1)
	fit, request := train(t, series, 700, Settings{Leads: 2})
	if !fit.methods[1].repeats(fit.methods[0], 2) {
		t.Fatalf("red noise has moved the blend's weights to %v", fit.Weights())
	}
	request.Reference = nil // only the first method has tables of events
	together := replayed(t, fit, series, 700, 718, request)
	for _, method := range []string{Blend, Kernel} {
		request.Methods = []string{method}
		own := slices.DeleteFunc(slices.Clone(together), func(o Outcome) bool { return o.Method != method })
		identical(t, method, own, replayed(t, fit, series, 700, 718, request))
	}
}

func TestMembersSharesAddUpToTheSkill(t *testing.T) {
	fit, _ := train(t, redNoise(regularGrid(6, 8), field.Week, 1000, 1), 1000, Settings{Leads: 2, Models: []Spec{{Kind: Kernel}}})
	e := fit.Explain()
	skill := make([]float64, 2)
	for _, share := range e.Shares {
		skill[share.Lead-1] += share.Share
	}
	// Red noise that decays by 0.8 a step can be forecast to 0.8² and 0.8⁴ of its variance.
	near(t, "the skill at lead 1", skill[0], 0.64, 0.05)
	near(t, "the skill at lead 2", skill[1], 0.41, 0.06)
	var variance float64
	for _, share := range e.Variances {
		variance += share
	}
	near(t, "the variance in all the modes", variance, 1, 1e-3)
}
