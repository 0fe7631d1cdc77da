package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/service/config"
	"github.com/forecastd/forecastd/internal/service/pipeline"
	"github.com/forecastd/forecastd/internal/service/results"
)

func TestBackfillRerunAddsOnlyARun(t *testing.T) {
	s := newSite(t)
	s.write(0, 220)
	s.now = week(219).AddDate(0, 0, 7)
	s.backfill(180, 219, config.Never)
	s.expect("1,39\n2,38\n3,37", "SELECT DISTINCT lead, n FROM rmse_by_lead ORDER BY lead")
	before := s.views() + s.digest("forecastd.stream") + s.digest("forecastd.scoring")

	s.now = s.now.AddDate(0, 0, 1)
	if summary := s.backfill(180, 219, config.Never); summary.Hindcasts != 0 || summary.Scored != 0 {
		t.Errorf("the rerun %v", summary)
	}
	if s.views()+s.digest("forecastd.stream")+s.digest("forecastd.scoring") != before {
		t.Error("the rerun changed what is stored")
	}
	s.expect("succeeded\nsucceeded", "SELECT status FROM runs")
}

func TestBackfillRefitsOnEarlierStepsOnly(t *testing.T) {
	s := newSite(t)
	s.write(0, 220)
	s.backfill(150, 210, 0)
	s.expect("52,-7\n9,-7", "SELECT count(DISTINCT init), trained_through - min(init) FROM region_forecasts GROUP BY trained_through ORDER BY trained_through")
}

func TestBackfillIsTheSameHoweverItIsSplit(t *testing.T) {
	whole, resumed, spread := newSite(t), newSite(t), newSite(t)
	for _, s := range []*site{whole, resumed, spread} {
		s.write(0, 220)
	}
	whole.backfill(170, 215, 20)

	resumed.backfill(170, 177, 20)
	resumed.backfill(190, 215, 20)
	resumed.backfill(170, 215, 20)

	_, err := spread.pipeline.Backfill(t.Context(), spread.stream(), pipeline.Backfill{
		From: week(170), To: week(215), Refit: 20,
		Work: func(ctx context.Context, periods []pipeline.Period, _ pipeline.Replayer) (err error) {
			for _, period := range slices.Backward(periods) {
				var sent pipeline.Period
				text, _ := json.Marshal(period)
				err = errors.Join(err, json.Unmarshal(text, &sent), spread.pipeline.Replay(ctx, sent))
			}
			return err
		},
	})
	spread.must(err)

	if want := whole.views(); resumed.views() != want || spread.views() != want {
		t.Errorf("views differ:\nwhole   %s\nresumed %s\nspread  %s", want, resumed.views(), spread.views())
	}
}

func TestForecastsIgnoreEverySampleAfterTheirInit(t *testing.T) {
	plain, altered := newSite(t), newSite(t)
	altered.warm(191, 220, 3)
	for _, s := range []*site{plain, altered} {
		s.settings = "models = ['blend', 'kernel', 'paper']\nreference.to = " + week(169).Format("2006-01-02")
		s.write(0, 220)
		s.backfill(170, 200, 20)
	}
	plain.expect("8", "SELECT count(DISTINCT method) FROM region_forecasts")
	const upTo = "region_forecasts WHERE init <= %s"
	if plain.digest(upTo, day(190)) != altered.digest(upTo, day(190)) {
		t.Error("later samples changed earlier forecasts")
	}
	if plain.digest(upTo, day(191)) == altered.digest(upTo, day(191)) {
		t.Error("the alteration changed no forecast at all")
	}
}

func TestConflictingBackfillStopsUntilReplaced(t *testing.T) {
	s := newSite(t)
	s.write(0, 220)
	s.backfill(180, 200, config.Never)
	before := s.views()

	request := pipeline.Backfill{From: week(180), To: week(200), Refit: 10}
	_, err := s.pipeline.Backfill(t.Context(), s.stream(), request)
	s.refuses(err, "--refit", "--replace", week(190).Format("2006-01-02"))

	request.Refit = config.Never
	for settings, phrase := range map[string]string{
		"seed = 7":                     "seed 0, and this backfill would have 7",
		"variants.kernel = {rank = 2}": `"rank":2`,
	} {
		s.settings = settings
		_, err = s.pipeline.Backfill(t.Context(), s.stream(), request)
		s.refuses(err, phrase)
	}
	if s.views() != before {
		t.Error("a refused backfill changed what is stored")
	}

	s.settings, request.Refit, request.Replace = "", 10, true
	_, err = s.pipeline.Backfill(t.Context(), s.stream(), request)
	s.must(err)
	s.expect("3,21", "SELECT count(DISTINCT trained_through), count(*) FROM region_forecasts WHERE lead = 1 AND issued")
	s.expect("3", "SELECT count(*) FROM fits WHERE method = 'blend'")
}

func TestDefaultRangeLeavesEnoughToTrainOn(t *testing.T) {
	s := newSite(t)
	need := s.stream().Settings().StepsNeeded()
	s.write(0, 220)
	_, err := s.pipeline.Backfill(t.Context(), s.stream(), pipeline.Backfill{To: week(need + 4)})
	s.must(err)
	s.expect("5,true", "SELECT count(DISTINCT init), min(init) = %s FROM region_forecasts", day(need))
}

func TestPlainBackfillCanBeRepeatedAfterAnOutage(t *testing.T) {
	s := newSite(t)
	s.write(0, 200)
	s.run()
	s.write(200, 204)
	s.run()
	for _, want := range []int{200 - 153, 0} {
		summary, err := s.pipeline.Backfill(t.Context(), s.stream(), pipeline.Backfill{})
		if s.must(err); summary.Hindcasts != want {
			t.Errorf("the backfill %v, want %d inits", summary, want)
		}
	}
}

func TestAddedVariantLeavesOtherMethodsAlone(t *testing.T) {
	s := newSite(t)
	s.write(0, 220)
	s.backfill(180, 200, config.Never)
	before := s.digest("scores")

	s.settings = "models = ['small', 'blend']\nvariants.small = {model = 'kernel', rank = 2}"
	s.backfill(180, 200, config.Never)
	if s.digest("scores WHERE method <> 'small'") != before {
		t.Error("the other methods' scores changed")
	}
	s.expect("small,63,63", "SELECT method, count(*), count(skill) FROM weekly_rmse GROUP BY method")

	for method, want := range map[string]string{"": "small", "blend": "blend"} {
		f, fields, err := s.forecast(results.Choice{Init: week(190), Method: method})
		if s.must(err); f.Method != want || len(f.Methods) != 8 || fields.Mean == nil {
			t.Errorf("the recomputed hindcast is by %s, of the methods %v", f.Method, f.Methods)
		}
	}
}

func TestRefusalsLeaveTheStoreWhole(t *testing.T) {
	s := newSite(t)
	try := func(first int) error {
		_, err := s.pipeline.Backfill(t.Context(), s.stream(), pipeline.Backfill{From: week(first), To: week(200), Replace: true})
		return err
	}
	s.refuses(try(180), "sst-*.nc")
	s.write(0, 210)
	s.backfill(180, 200, 0)
	before := s.views()

	s.refuses(try(5), "too short", "needs", "there are 5")
	s.refuses(try(205), "no step is stamped")
	s.settings = "step = 'day'"
	s.refuses(try(180), "day", "week", "forecastd stream drop sea")
	s.settings = "variable = 'tos'"
	s.refuses(try(180), "tos")
	s.settings = "regions = [{name = 'far', south = 50, north = 60, west = 0, east = 10}]"
	s.refuses(try(180), `"far"`, "no cell")

	s.settings = ""
	other := *ocean.Grid()
	other.Rows, other.Lat = 2, other.Lat[:2]
	s.writeFile("sst-other.nc", &other, s.samples[7*210:])
	s.refuses(try(180), "sst-other.nc", "2×8", "5×8")

	if s.views() != before {
		t.Error("a refusal changed what is stored")
	}
	s.expect("failed,7,7\nsucceeded,1,0", "SELECT status, count(*), count(error) FROM runs GROUP BY 1 ORDER BY 1")
}

func TestDamagedFileFailsAlone(t *testing.T) {
	s := newSite(t)
	s.write(0, 200)
	s.must(os.WriteFile(filepath.Join(s.dir, "sst-200.nc"), []byte("<html>Service unavailable</html>"), 0o600))
	summary, err := s.pipeline.Run(t.Context(), s.stream())
	s.refuses(err, "sst-200.nc")
	if !summary.Issued.Equal(week(199)) {
		t.Errorf("the run %v", summary)
	}
}

func TestGapsGoUnscoredAndForecastingResumes(t *testing.T) {
	s := newSite(t)
	for _, sample := range s.samples[7*195 : 7*196] {
		sample.Values[3] = field.Missing
	}
	s.write(0, 190)
	s.write(191, 220)
	s.backfill(180, 210, config.Never)

	s.expect("0", "SELECT count(*) FROM scores WHERE %s IN (init, valid_time)", day(190))
	s.expect("7", "SELECT count(*) FROM scores WHERE init = %s AND lead = 1", day(191))
	s.expect("1,39", `SELECT count(DISTINCT round(weight::numeric, 4)), round(40 * max(weight) / (SELECT max(weight) FROM scores))
		FROM scores WHERE valid_time = %s`, day(195))

	// The late week is scored, and hindcast from when that is asked for again.
	s.write(190, 191)
	s.backfill(180, 210, config.Never)
	s.expect("31", "SELECT DISTINCT n FROM rmse_by_lead")
}

func TestModelsAreTrainedAgainOnlyWhenTheirRecordIsOutgrown(t *testing.T) {
	// An update keeps its anchor's modes. Models of 210 steps are outgrown at 213, and those at 216.
	const alike = `SELECT count(*) FROM (SELECT trained_through, string_agg(variance::text, '' ORDER BY number) AS w
		FROM mode_variances GROUP BY 1) fits GROUP BY w ORDER BY min(trained_through)`
	replayed, live := newSite(t), newSite(t)
	replayed.write(0, 220)
	replayed.backfill(210, 216, 1)
	replayed.expect("3\n3\n1", alike)

	live.settings = "refit = 1"
	live.write(0, 211)
	live.run()
	live.write(211, 217)
	live.run()
	const forecasts = "(SELECT method, init, lead, round(value::numeric, 4) FROM region_forecasts) f"
	if live.digest(forecasts) != replayed.digest(forecasts) {
		t.Error("cycles and a backfill make different fits")
	}
}

func TestEveryFitOfSeriesIsTrainedAsIfItWereAlone(t *testing.T) {
	buoys := field.NewSeriesGrid([]string{"north", "south"})
	together, apart := newSite(t), newSite(t)
	for _, s := range []*site{together, apart} {
		s.writeFile("sst-buoys.nc", buoys, s.samples)
	}
	together.backfill(210, 213, 1) // of which a field would update two
	for init := 210; init <= 213; init++ {
		apart.backfill(init, init, config.Never)
	}
	for _, view := range []string{"scores", "region_forecasts"} {
		if together.digest(view) != apart.digest(view) {
			t.Errorf("%s differ", view)
		}
	}
}

func TestUpdatesShareTheirAnchorsModels(t *testing.T) {
	wide := ocean
	wide.Resolution = 0.4 // so that the filters are large enough to be pieces of their own
	s := newSite(t)
	s.writeFile("sst-wide.nc", wide.Grid(), slices.Collect(wide.Fields()))
	s.backfill(210, 212, 1)
	s.expect("3", "SELECT max(fits) FROM (SELECT count(DISTINCT fit_id) AS fits FROM forecastd.fit_part GROUP BY piece_id) pieces")

	_, err := s.pipeline.Backfill(t.Context(), s.stream(), pipeline.Backfill{From: week(210), To: week(212), Refit: config.Never, Replace: true})
	s.must(err)
	s.expect("1", "SELECT count(*) FROM forecastd.fit")
	s.expect("0", "SELECT count(*) FROM forecastd.fit_piece WHERE id NOT IN (SELECT piece_id FROM forecastd.fit_part)")
}
