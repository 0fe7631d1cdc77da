package forecast

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/forecastd/forecastd/field"
)

const (
	outsideLeads = 2
	outsideTrain = 700 // weeks
	outsideSteps = 1000
)

var outsideTested = field.Span{From: outsideTrain, To: outsideSteps - outsideLeads}

// A simulatedSystem forecasts the truth, with a bias and noise, from some inits.
type simulatedSystem struct {
	noise  float64
	starts func(init int) bool
}

func everyOther(init int) bool { return init%2 == 0 }

// forecasts have a bias that differs by cell and lead, and follows the seasons.
func (s simulatedSystem) forecasts(truth *field.Series) Outside {
	random := rand.New(rand.NewPCG(7, 0))
	axis := truth.Frame().Axis
	system := Outside{Name: "system"}
	for lead := 1; lead <= outsideLeads; lead++ {
		series := &field.Series{Grid: truth.Grid, Step: truth.Step, Start: axis.Stamp(lead), Means: make([][]float32, axis.Len-lead)}
		for init := range series.Means {
			if !s.starts(init) {
				continue
			}
			for cell, v := range truth.Means[init+lead] {
				bias := float64(cell%3-lead) + math.Cos(2*math.Pi*axis.Middle(init+lead)/field.YearDays)
				series.Means[init] = append(series.Means[init], v+float32(bias+s.noise*random.NormFloat64()))
			}
		}
		system.Leads = append(system.Leads, series)
	}
	return system
}

func outsideTruth() *field.Series { return redNoise(regularGrid(4, 5), field.Week, outsideSteps, 3) }

func outsideSettings(systems ...Outside) Settings {
	return Settings{Leads: outsideLeads, Models: []Spec{{Kind: Blend, Tuner: "none"}}, Outside: systems}
}

func storedAndRead(t *testing.T, fit *Fit) *Fit {
	t.Helper()
	var stored bytes.Buffer
	_, err := fit.WriteTo(&stored)
	check(t, err)
	restored, err := ReadFit(&stored)
	check(t, err)
	return restored
}

func trainWith(t *testing.T, truth field.History, systems ...Outside) (*Fit, Request) {
	t.Helper()
	fit, request := train(t, truth, outsideTrain, outsideSettings(systems...))
	identical(t, "failures", fit.Failures(), map[string]string{})
	request.Outside = systems
	return fit, request
}

// blendScores returns those of the blend where a system has forecasts.
func blendScores(t *testing.T, fit *Fit, truth field.History, r Request, within Outside) scores {
	t.Helper()
	r.Within = within.Leads
	return score(t, fit, truth, outsideTested, r)
}

func outsideWeight(fit *Fit, lead int) float64 {
	weights := fit.Weights()
	return weights[slices.IndexFunc(weights, func(w Weight) bool { return w.Member == "system" && w.Lead == lead })].Weight
}

// Two unbiased forecasts with independent errors are best weighted by their precisions, which then add up.
func TestANoisySystemGetsItsOptimalWeight(t *testing.T) {
	const noise = 0.6
	truth := outsideTruth()
	system := simulatedSystem{noise: noise, starts: everyOther}.forecasts(truth)
	fit, request := trainWith(t, truth, system)
	with := blendScores(t, fit, truth, request, system)
	request.Outside = nil
	without := blendScores(t, fit, truth, request, system)
	for lead := 1; lead <= outsideLeads; lead++ {
		ours := 1 - math.Pow(0.8, float64(2*lead)) // the error variance of the best forecast of red noise
		weight := ours / (ours + noise*noise)
		near(t, "the system's weight", outsideWeight(fit, lead), weight, 0.04)
		near(t, "the RMSE with it", with.at(Blend, lead).RMSE(), noise*math.Sqrt(weight), 0.025)
		near(t, "the RMSE without", without.at(Blend, lead).RMSE(), math.Sqrt(ours), 0.035)
		near(t, "the coverage with it", with.at(Blend, lead).Coverage(), 0.9, 0.03)
		near(t, "the coverage without", without.at(Blend, lead).Coverage(), 0.9, 0.03)
	}
}

func TestAPerfectSystemIsTakenWhole(t *testing.T) {
	truth := outsideTruth()
	for name, starts := range map[string]func(int) bool{
		"throughout":                  everyOther,
		"with an archive that is old": func(init int) bool { return init < 200 || init >= outsideTrain },
		"with a young archive":        func(init int) bool { return init >= outsideTrain-110 },
	} {
		system := simulatedSystem{starts: starts}.forecasts(truth)
		fit, request := trainWith(t, truth, system)
		near(t, "the weight of a perfect system "+name, outsideWeight(fit, 1), 1, 0.01)
		atMost(t, "the RMSE "+name, blendScores(t, fit, truth, request, system).pooled(Blend).RMSE(), 0.02)
	}
}

func TestASystemThatOffersLittleDoesNoHarm(t *testing.T) {
	truth := outsideTruth()
	fit, request := trainWith(t, truth)
	alone := score(t, fit, truth, outsideTested, request).pooled(Blend)
	since := func(weeks int) func(int) bool { return func(init int) bool { return init >= outsideTrain-weeks } }
	for name, test := range map[string]struct {
		system Outside
		loss   float64 // the most that it may cost
	}{
		"no forecasts":          {system: Outside{Name: "system"}},
		"no earlier starts":     {system: simulatedSystem{starts: since(0)}.forecasts(truth)},
		"ten starts":            {system: simulatedSystem{starts: since(10)}.forecasts(truth)},
		"starts in one season":  {system: simulatedSystem{noise: 0.6, starts: since(25)}.forecasts(truth), loss: 0.02},
		"forecasts of no skill": {system: simulatedSystem{noise: 30, starts: everyOther}.forecasts(truth), loss: 0.005},
	} {
		fit, request := trainWith(t, truth, test.system)
		blended := score(t, fit, truth, outsideTested, request).pooled(Blend)
		atMost(t, "the CRPS with "+name, blended.MeanCRPS(), (1.0001+test.loss)*alone.MeanCRPS())
	}
}

func TestAnUpdateLearnsAgainOnceASystemHasManyMoreStarts(t *testing.T) {
	const later = outsideTrain + 40
	truth := outsideTruth()
	for first, isKept := range map[int]bool{0: true, outsideTrain - 10: false} {
		system := simulatedSystem{noise: 0.6, starts: func(init int) bool { return init >= first }}.forecasts(truth)
		fit, request := trainWith(t, truth, system)
		fit = storedAndRead(t, fit)
		updated, err := fit.Update(t.Context(), truth, later, outsideSettings(system))
		check(t, err)
		identical(t, "whether the weight was kept", outsideWeight(updated, 1) == outsideWeight(fit, 1), isKept)
		atMost(t, "the RMSE", blendScores(t, storedAndRead(t, updated), truth, request, system).at(Blend, 1).RMSE(), 0.48) // alone, 0.6
	}
}

func TestAWildOutsideValueIsLeftOut(t *testing.T) {
	truth := outsideTruth()
	system := simulatedSystem{noise: 0.6, starts: everyOther}.forecasts(truth)
	fit, request := trainWith(t, truth, system)
	want := blendScores(t, fit, truth, request, system).pooled(Blend).RMSE()
	for _, init := range []int{300, 600, 800} {
		field.Fill(system.Leads[0].(*field.Series).Means[init], -999)
	}
	fit, request = trainWith(t, truth, system)
	near(t, "the RMSE", blendScores(t, fit, truth, request, system).pooled(Blend).RMSE(), want, 0.01)
}

func TestNothingSeesAnOutsideForecastThatStartsLater(t *testing.T) {
	const init = 800
	truth := outsideTruth()
	// alteredFrom returns forecasts that are warmer from some init on.
	alteredFrom := func(first int) Outside {
		system := simulatedSystem{noise: 0.6, starts: func(int) bool { return true }}.forecasts(truth)
		for _, lead := range system.Leads {
			for _, values := range lead.(*field.Series).Means[first:] {
				for cell := range values {
					values[cell]++
				}
			}
		}
		return system
	}
	fit, request := trainWith(t, truth, alteredFrom(outsideTested.To))
	if other, _ := trainWith(t, truth, alteredFrom(outsideTrain)); !bytes.Equal(encoded(t, other), encoded(t, fit)) {
		t.Error("the fit changed with later starts")
	}
	want := issue(t, fit, truth, init, request)

	restored := storedAndRead(t, fit)
	identical(t, "forecasts of the restored fit", issue(t, restored, truth, init, request), want)
	identical(t, "its weights", restored.Weights(), fit.Weights())

	request.Outside = []Outside{alteredFrom(init + 1)}
	identical(t, "forecasts with later starts altered", issue(t, fit, truth, init, request), want)
	request.Outside = []Outside{alteredFrom(init)}
	moved := issue(t, fit, truth, init, request).Outcomes[0].Value - want.Outcomes[0].Value
	near(t, "the change with the init's own start", moved, outsideWeight(fit, 1), 0.01)
}
