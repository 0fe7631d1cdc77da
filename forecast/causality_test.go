package forecast

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/forecastd/forecastd/field"
)

var (
	everyKind = Settings{Leads: 3, Models: []Spec{
		{Kind: Blend}, {Kind: Kernel}, {Kind: Paper, Tuner: "none"},
		{Name: "variant", Kind: Blend, Rank: 70, Delays: 3, Kernel: "matern32", Tuner: "eb"},
	}}
	twoRegions = []field.Region{field.All, {Name: "corner", Box: field.Box{South: 20, North: 25, West: 103, East: 109}}}
)

// altered returns a series whose every sample from some step on is different.
func altered(s *field.Series, from int) *field.Series {
	out := part(s, 0, len(s.Means))
	spoil := func(values []float32) []float32 {
		values = slices.Clone(values)
		for cell := range values {
			values[cell] = 100 - 3*values[cell]
		}
		values[0], values[1] = 5, field.Missing
		return values
	}
	for step := from; step < len(s.Means); step++ {
		out.Means[step], out.Newest[step] = spoil(s.Means[step]), slices.Clone(s.Newest[step])
		for i, sample := range s.Newest[step] {
			out.Newest[step][i].Values = spoil(sample.Values)
		}
	}
	return out
}

func encoded(t *testing.T, fit *Fit) []byte {
	t.Helper()
	var buffer bytes.Buffer
	n, err := fit.WriteTo(&buffer)
	check(t, err)
	if n != int64(buffer.Len()) {
		t.Errorf("wrote %d bytes, and reported %d", buffer.Len(), n)
	}
	return buffer.Bytes()
}

// The stored form holds every fitted quantity, so this covers any that is added.
func TestNoFitSeesPastItsTrainingSteps(t *testing.T) {
	series := weeksOfDays(regularGrid(8, 9), 220)
	fit, _ := train(t, series, 180, everyKind)
	want := encoded(t, fit)
	for name, other := range map[string]*field.Series{"altered": altered(series, 180), "removed": part(series, 0, 180)} {
		if fit, _ := train(t, other, 180, everyKind); !bytes.Equal(encoded(t, fit), want) {
			t.Errorf("the fit changed when later steps were %s", name)
		}
	}
}

func TestNoForecastSeesPastItsInit(t *testing.T) {
	series := weeksOfDays(regularGrid(8, 9), 220)
	fit, request := train(t, series, 180, everyKind)
	request.Regions = twoRegions
	identical(t, "methods", fit.Methods(), append([]string{"blend", "kernel", "paper", "variant"}, Baselines()...))
	forecasts := func(h field.History) (fields []Fields, means [][3]float64) {
		for _, o := range replayed(t, fit, h, 180, 220, request) {
			if o.Init <= 200 {
				means = append(means, [3]float64{o.Value, o.Anomaly, o.Spread})
			}
		}
		return issue(t, fit, h, 200, request).Leads, means
	}
	wantFields, wantMeans := forecasts(series)
	for name, other := range map[string]*field.Series{"altered": altered(series, 201), "removed": part(series, 0, 201)} {
		fields, means := forecasts(other)
		identical(t, "fields with later steps "+name, fields, wantFields)
		identical(t, "region means with later steps "+name, means, wantMeans)
	}
	fields, _ := forecasts(altered(series, 200))
	for i, m := range fields[0].Methods {
		if same := m.Mean[5] == wantFields[0].Methods[i].Mean[5]; same != (m.Name == "climatology") {
			t.Errorf("%s ignores its init", m.Name)
		}
	}
}

func TestNumbersDoNotDependOnHowWorkIsDivided(t *testing.T) {
	series := weeksOfDays(regularGrid(20, 9), 300)
	series.Means[230], series.Means[241][17] = nil, field.Missing
	settings := Settings{Leads: 3, Models: []Spec{{Kind: Blend}}}
	fit, request := train(t, series, 200, settings)
	request.Regions = twoRegions
	whole := replayed(t, fit, series, 200, 300, request)

	split := slices.Concat(replayed(t, fit, series, 200, 237, request), issue(t, fit, series, 237, request).Outcomes, replayed(t, fit, series, 238, 999, request))
	identical(t, "outcomes of a split period", split, whole)

	shifted := replayed(t, fit, part(series, 50, 300), 150, 250, request)
	for i := range shifted {
		shifted[i].Init += 50
	}
	identical(t, "outcomes of a history that starts later", shifted, whole)

	observe := func(from, to int) []Observation {
		observations, err := fit.Observe(t.Context(), series, field.Span{From: from, To: to}, twoRegions)
		check(t, err)
		return observations
	}
	identical(t, "observations of a split period", append(observe(-5, 77), observe(77, 999)...), observe(0, 300))

	crowded, _ := train(t, series, 200, Settings{Leads: 3, Models: slices.Concat(everyKind.Models[1:], settings.Models)})
	alone := slices.DeleteFunc(replayed(t, crowded, series, 200, 300, request), func(o Outcome) bool { return !slices.Contains(fit.Methods(), o.Method) })
	for i, o := range alone {
		near(t, "a value beside other models", o.Value, whole[i].Value, 1e-5) // each turn from fold to fold re-centres the history, which rounds
	}

	defer func(usual int) { historyBytes = usual }(historyBytes)
	historyBytes = 1
	identical(t, "outcomes from many slabs", replayed(t, fit, series, 200, 300, request), whole)
	streamed, _ := train(t, series, 200, settings)
	for i, o := range replayed(t, streamed, series, 200, 300, request) {
		near(t, "a value of a fit from many slabs", o.Value, whole[i].Value, 1e-3) // one slab is re-centred in place, which rounds
	}
}

func TestFoldsThatReadOnlyTheirSampleLearnTheSame(t *testing.T) {
	series := redNoise(regularGrid(60, 70), field.Week, 130, 1) // more cells than a fold learns from
	settings := Settings{Leads: 2, Models: []Spec{{Kind: Kernel, Tuner: "none"}}}
	fit, request := train(t, series, 120, settings)
	want := replayed(t, fit, series, 120, 128, request)

	defer func(usual int) { historyBytes = usual }(historyBytes)
	historyBytes = 1 << 20
	streamed, _ := train(t, series, 120, settings)
	for i, o := range replayed(t, streamed, series, 120, 128, request) {
		near(t, "a value", o.Value, want[i].Value, 1e-4)
		if o.Method == Kernel { // whose spread is calibrated on the folds
			near(t, "a spread", o.Spread, want[i].Spread, 1e-4)
		}
	}
}

func TestARestartChangesNothing(t *testing.T) {
	series := weeksOfDays(regularGrid(8, 9), 220)
	fit, request := train(t, series, 180, everyKind)
	want := issue(t, fit, series, 200, request)

	var buffer bytes.Buffer
	_, err := fit.WriteTo(&buffer)
	check(t, err)
	data := buffer.Bytes()
	restored, err := ReadFit(bytes.NewReader(data))
	check(t, err)
	identical(t, "forecasts", issue(t, restored, series, 200, request), want)
	identical(t, "weights", restored.Weights(), fit.Weights())

	for name, damaged := range map[string][]byte{
		"empty": nil, "cut short": data[:len(data)-1], "cut in its header": data[:100],
		"from a later release": bytes.Replace(data, []byte("fit 2"), []byte("fit 3"), 1),
	} {
		if _, err := ReadFit(bytes.NewReader(damaged)); err == nil {
			t.Errorf("read a fit that was %s", name)
		}
	}
}

// A countingHistory notes the steps that are asked of it.
type countingHistory struct {
	field.History
	sync.Mutex
	earliest int
}

func (h *countingHistory) Read(ctx context.Context, layer int, steps field.Span, cells []int, dst []float32) error {
	h.Lock()
	h.earliest = min(h.earliest, steps.From)
	h.Unlock()
	return h.History.Read(ctx, layer, steps, cells, dst)
}

func TestIssueReadsOnlyRecentSteps(t *testing.T) {
	series := redNoise(regularGrid(2, 3), field.Week, 600, 1)
	fit, request := train(t, series, 100, Settings{})
	counted := &countingHistory{History: series, earliest: 599}
	issue(t, fit, counted, 599, request)
	atMost(t, "the number of steps read", float64(600-counted.earliest), 130)
}
