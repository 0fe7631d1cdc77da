package forecast

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/verify"
)

var untuned = []Spec{{Kind: Kernel, Tuner: "none"}}

// mapped returns 30 years of simulated months, from 12 to 24 before they are changed.
func mapped(change func(v float32) float32) *field.Series {
	series := redNoise(regularGrid(4, 10), field.Month, 360, 1)
	for _, values := range series.Means {
		for cell, v := range values {
			values[cell] = change(v)
		}
	}
	return series
}

func unchanged(v float32) float32 { return v }
func frozen(v float32) float32    { return max(-1.8, v-18) }
func covered(v float32) float32   { return min(100, max(0, 25*(v-16))) }
func rained(v float32) float32    { return max(0, v-17) * max(0, v-17) }

func TestBoundsAreFound(t *testing.T) {
	inf := math.Inf(1)
	sea := []field.Limits{{Least: []float32{-2, -3}, Greatest: []float32{45}}}
	anomalies := mapped(unchanged)
	for step, values := range anomalies.Means {
		for cell := range values {
			values[cell] = (values[cell] - float32(seasonal(anomalies.Frame().Axis.Middle(step), cell))) / 3
		}
	}
	for name, c := range map[string]struct {
		series   *field.Series
		settings Settings
		want     verify.Shape
	}{
		"freezing":                {mapped(frozen), Settings{}, verify.Shape{Min: float64(float32(-1.8)), Max: inf}},
		"a percentage":            {mapped(covered), Settings{}, verify.Shape{Max: 100}},
		"rain":                    {mapped(rained), Settings{}, verify.Shape{Max: inf, Skewed: true}},
		"a least value":           {mapped(unchanged), Settings{}, verify.Shape{}},
		"whole numbers":           {mapped(func(v float32) float32 { return float32(math.Round(float64(v))) }), Settings{}, verify.Shape{}},
		"cold water":              {mapped(func(v float32) float32 { return v - 9 }), Settings{Limits: sea}, verify.Shape{Min: -2, Max: inf}},
		"warm water":              {mapped(func(v float32) float32 { return v + 5 }), Settings{Limits: sea}, verify.Shape{}},
		"anomalies of water":      {anomalies, Settings{Limits: sea}, verify.Shape{}},
		"a limit that is broken":  {mapped(func(v float32) float32 { return v - 15 }), Settings{Limits: sea}, verify.Shape{}},
		"a bound that is given":   {mapped(unchanged), Settings{Bounds: Bounds{Max: new(27.0)}}, verify.Shape{Min: -inf, Max: 27}},
		"a bound that is refused": {mapped(frozen), Settings{Bounds: Bounds{Min: new(-inf)}}, verify.Shape{}},
	} {
		c.settings.Leads = 1
		c.settings.Models = []Spec{}
		fit, err := Train(t.Context(), c.series, 300, c.settings)
		check(t, err)
		identical(t, name, fit.Shapes().At(0), c.want)
	}
}

func TestAStuckOrConstantCellIsNoBound(t *testing.T) {
	series := mapped(unchanged)
	for step, values := range series.Means {
		values[0] = 5
		if 100 <= step && step < 160 {
			values[1] = 5
		}
	}
	fit, _ := train(t, series, 300, Settings{Leads: 1, Models: []Spec{}})
	identical(t, "shapes", fit.Shapes(), verify.Shapes{})
}

func TestBadBoundsAreRefused(t *testing.T) {
	for want, given := range map[string]Bounds{
		"min is 3, and must be less than max":        {Min: new(3.0), Max: new(3.0)},
		"must be numbers":                            {Max: new(math.NaN())},
		"of the values lie below it, as far as -1.8": {Min: new(0.0)},
	} {
		if _, err := Train(t.Context(), mapped(frozen), 300, Settings{Bounds: given}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachSeriesHasItsOwnShape(t *testing.T) {
	series := redNoise(regularGrid(1, 3), field.Month, 360, 1)
	series.Grid = field.NewSeriesGrid([]string{"ice", "rain", "air"})
	for _, values := range series.Means {
		values[0] = covered(values[0] + 3)
		values[1] = rained(values[1]) / 1e5
	}
	fit, request := train(t, series, 300, Settings{Leads: 2, Models: untuned})
	identical(t, "shapes", fit.Shapes(), verify.Shapes{{Max: 100}, {Max: math.Inf(1), Skewed: true}, {}})
	checkWithinBounds(t, fit, series, field.Span{From: 300, To: 358}, request)
}

// checkWithinBounds hindcasts, and checks every model's means and every method's intervals, of cells and of regions.
func checkWithinBounds(t *testing.T, fit *Fit, h field.History, inits field.Span, r Request) scores {
	t.Helper()
	outside := func(method string, mean, spread float64, shape verify.Shape) bool {
		least, greatest := shape.Bounds()
		d := shape.Distribution(mean, spread)
		return d.At(-verify.Z90) < least || d.At(verify.Z90) > greatest || spread < 0 || !IsBaseline(method) && (mean < least || mean > greatest)
	}
	shapes := fit.Shapes()
	counts := make([]int, h.Frame().Grid.Cells())
	r.Visit = func(b *Block) {
		for i, cell := range b.Cells {
			for init := range b.Inits.All() {
				if outside(b.Method, float64(b.Mean(i, init)), float64(b.Spread(i, init)), shapes.At(cell)) {
					counts[cell]++
				}
			}
		}
	}
	byMethod := score(t, fit, h, inits, r)
	for cell, count := range counts {
		if count > 0 {
			t.Fatalf("%d forecasts of cell %d are outside %v", count, cell, shapes.At(cell))
		}
	}
	r.Visit = nil
	for _, o := range replayed(t, fit, h, inits.From, inits.From+12, r) {
		if outside(o.Method, o.Value, o.Spread, o.Shape) {
			t.Fatalf("%+v is out of bounds", o)
		}
	}
	return byMethod
}

func TestBoundsImproveForecasts(t *testing.T) {
	none := Bounds{Min: new(math.Inf(-1)), Max: new(math.Inf(1))}
	inits := field.Span{From: 260, To: 358}
	for name, change := range map[string]func(float32) float32{"freezing": frozen, "percentage": covered, "rain": rained} {
		t.Run(name, func(t *testing.T) {
			series := mapped(change)
			fit, request := train(t, series, inits.From, Settings{Leads: 2, Models: append(untuned, Spec{Kind: Paper, Tuner: "none"})})
			bounded := checkWithinBounds(t, fit, series, inits, request)
			_, plain := hindcast(t, series, inits, Settings{Leads: 2, Models: untuned, Bounds: none})
			atMost(t, "RMSE", bounded.pooled("kernel").RMSE(), plain.pooled("kernel").RMSE())
			atMost(t, "CRPS", bounded.pooled("kernel").MeanCRPS(), 0.95*plain.pooled("kernel").MeanCRPS())
			near(t, "coverage", bounded.pooled("kernel").Coverage(), 0.9, 0.04)
			for _, baseline := range Baselines() {
				near(t, baseline, bounded.pooled(baseline).RMSE(), plain.pooled(baseline).RMSE(), 0)
			}
		})
	}
}

func TestAWideForecastNearABoundHasNoLongTail(t *testing.T) {
	series := mapped(frozen)
	fit, request := train(t, series, 300, Settings{Leads: 6, Models: untuned})
	for _, fields := range issue(t, fit, series, 320, request).Leads {
		m := fields.Methods[0]
		for cell, mean := range m.Mean {
			// The anomalies have a standard deviation of 1 before they are censored.
			atMost(t, "the latent scale", fields.Shapes.At(cell).Distribution(float64(mean), float64(m.Spread[cell])).Scale, 2.5)
		}
	}
}

func TestBoundedForecastsAreTheSameEveryWay(t *testing.T) {
	series := mapped(covered)
	fit, request := train(t, series, 260, Settings{Leads: 2, Models: untuned})
	whole := replayed(t, fit, series, 260, 350, request)
	identical(t, "split", append(replayed(t, fit, series, 260, 297, request), replayed(t, fit, series, 297, 350, request)...), whole)

	var stored bytes.Buffer
	_, err := fit.WriteTo(&stored)
	check(t, err)
	restored, err := ReadFit(&stored)
	check(t, err)
	identical(t, "restored", replayed(t, restored, series, 260, 350, request), whole)

	issued := issue(t, fit, series, 300, request)
	identical(t, "without later steps", issue(t, fit, part(series, 0, 301), 300, request).Leads, issued.Leads)
	for i, o := range issued.Leads[0].Score(Truth{Grid: series.Grid, Regions: everywhere, Observed: series.Means[301]}) {
		if want := issued.Outcomes[i].Sums; !math.IsNaN(want.CRPS) {
			near(t, o.Method+"'s CRPS from its fields", o.Sums.MeanCRPS(), want.MeanCRPS(), 1e-3)
			near(t, o.Method+"'s coverage from its fields", o.Sums.Coverage(), want.Coverage(), 1e-3)
		}
	}
}

func TestABoundThatLaterStepsBreakIsDropped(t *testing.T) {
	series := mapped(frozen)
	series.Means[303][0] = -4
	settings := Settings{Leads: 1, Models: untuned}
	fit, _ := train(t, series, 300, settings)
	for steps, isPlain := range map[int]bool{303: false, 304: true} {
		updated, err := fit.Update(t.Context(), series, steps, settings)
		check(t, err)
		identical(t, "whether it is plain", updated.Shapes().At(0).IsPlain(), isPlain)
	}
}

func TestClimatologyHasTheSpreadOfItsSeason(t *testing.T) {
	series := redNoise(regularGrid(4, 10), field.Month, 1200, 1)
	axis := series.Frame().Axis
	deviation := func(step int) float64 { return 1 + 0.5*math.Cos(2*math.Pi*axis.Middle(step)/field.YearDays) }
	for step, values := range series.Means {
		for cell, v := range values {
			usual := seasonal(axis.Middle(step), cell)
			values[cell] = float32(usual + deviation(step)*(float64(v)-usual))
		}
	}
	fit, request := train(t, series, 1188, Settings{Leads: 12, Models: []Spec{}})
	request.Methods = []string{"climatology"}
	for i, fields := range issue(t, fit, series, 1187, request).Leads {
		var mean float64
		for _, spread := range fields.Methods[0].Spread {
			mean += float64(spread) / float64(series.Grid.Cells())
		}
		near(t, "spread", mean/deviation(1188+i), 1, 0.1)
	}
}

func TestAnObservedMeanOnABoundIsExact(t *testing.T) {
	series := mapped(covered)
	for step, value := range map[int]float32{100: 0, 107: 0, 201: 100, 208: 100, 350: 0} {
		field.Fill(series.Means[step], value)
	}
	fit, _ := train(t, series, 300, Settings{Leads: 1, Models: untuned})
	observations, err := fit.Observe(t.Context(), series, field.Span{To: 360}, twoRegions)
	check(t, err)
	for _, o := range observations {
		if values := series.Means[o.Step]; slices.Min(values) == slices.Max(values) {
			near(t, "the mean of equal values", o.Value, float64(values[0]), 0)
		}
	}
}
