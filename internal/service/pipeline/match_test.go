package pipeline_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/forecastd/forecastd/internal/service/config"
	"github.com/forecastd/forecastd/internal/service/results"
	"github.com/forecastd/forecastd/internal/service/store"
)

func (s *site) text(board *results.Scoreboard) string {
	s.Helper()
	text, err := board.Stream.ScoreText(s.Context(), board.Query, "rmse")
	s.must(err)
	return text
}

func TestALateModelAndAComparatorAreRankedOnlyOnTheirOwnForecasts(t *testing.T) {
	s := newSite(t)
	s.settings = "models = ['blend']\n"
	s.write(0, 200)
	s.run()
	for last := 200; last < 205; last++ {
		if last == 203 {
			s.writeComparator(201, 205)
			s.settings = "models = ['blend', 'kernel']\ncomparators.other = {source = 'other.nc', kind = 'analysis'}"
		}
		s.write(last, last+1)
		s.run()
	}
	board := s.scoreboard("sea", results.Query{})
	var got []string
	for _, match := range board.Matches() {
		got = append(got, fmt.Sprint(match.Subject, " ", len(results.ByMethod(match.Rows)), " ", match.Rows[0].N))
		for _, row := range match.Rows {
			if own := board.Row(match.Subject, row.Lead); row.N != own.N || math.Abs(row.Sums.Weight/own.Sums.Weight-1) > 1e-6 {
				t.Errorf("beside %s, %s has %d forecasts at lead %d, and weight %g", match.Subject, row.Method, row.N, row.Lead, row.Sums.Weight)
			}
			if match.Subject == "kernel" {
				s.expectNear([]float64{row.Sums.RMSE()}, "SELECT rmse FROM scores WHERE method = '%s' AND init = %s", row.Method, day(203))
			}
		}
	}
	// Each has its subject, its number of methods, and its forecasts at lead 1.
	if want := "blend 6 5, kernel 7 1, other 7 4"; strings.Join(got, ", ") != want {
		t.Errorf("the matches are %q, want %s", got, want)
	}
	text := s.text(board) + s.text(s.scoreboard("sea", results.Query{Against: "blend"}))
	for _, want := range []string{"on the forecasts that kernel made", "other (comparator)", "Over 5 live forecasts from ", "too few to tell it from chance"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	t.Log(text)
}

// scoreBothModes stores the hindcasts from a week to week 210, and one verified live forecast.
func (s *site) scoreBothModes(first int) {
	s.Helper()
	s.write(0, 219)
	s.backfill(first, 210, config.Never)
	s.run()
	s.write(219, 220)
	s.now = s.now.AddDate(0, 0, 14)
	s.run()
}

func TestTheVerdictIsAgainstTheBestBaselineInTheFullestRecord(t *testing.T) {
	s := newSite(t)
	s.scoreBothModes(130)
	board := s.scoreboard("sea", results.Query{})
	if mode := board.Stream.FullestMode(); mode != store.Hindcast || !strings.HasPrefix(s.text(board), "sea hindcast") {
		t.Errorf("one live forecast comes before the hindcasts: the mode is %s", mode)
	}
	v, ok := board.Verdict(results.Section{Mode: store.Hindcast, Region: "all"})
	if !ok || v.N != 81 || !v.Since.Equal(week(191)) || len(v.Sentences()) != 3 || !(v.Change.Low < v.Change.High) {
		t.Fatalf("the verdict is %#v", v)
	}
	const pooled = "SELECT method, sqrt(sum(sse) / sum(weight)) AS rmse FROM scores WHERE mode = 'hindcast' AND init >= %s GROUP BY 1"
	s.expect(v.Baseline, "SELECT method FROM ("+pooled+") p WHERE method NOT IN ('blend', 'kernel') ORDER BY rmse LIMIT 1", day(0))
	for from, skill := range map[int]float64{0: v.Skill, 191: v.Change.Recent.Skill} {
		s.expectNear([]float64{skill}, "WITH p AS ("+pooled+") SELECT 1 - m.rmse / b.rmse FROM p m, p b WHERE m.method = 'blend' AND b.method = '%s'", day(from), v.Baseline)
	}
	t.Log(v)
}

func TestScoresAreInOrderOfModeAndThenRegion(t *testing.T) {
	s := newSite(t)
	s.settings = "regions = [{name = 'west', south = -5, north = 5, west = 200, east = 208}]"
	s.scoreBothModes(205)
	board := s.scoreboard("sea", results.Query{})
	table, err := board.Stream.ScoreTable(s.Context(), board.Query)
	s.must(err)
	var sections []string
	for _, line := range table.Rows {
		sections = append(sections, fmt.Sprint(line[0], " ", line[3]))
	}
	if got := strings.Join(slices.Compact(sections), ", "); got != "live all, live west, hindcast all, hindcast west" {
		t.Errorf("the table has %s", got)
	}
	titles := regexp.MustCompile(`(hindcast|live), region \w+`).FindAllString(s.text(board), -1)
	if got := strings.Join(titles, "; "); got != "hindcast, region all; hindcast, region west; live, region all; live, region west" {
		t.Errorf("the text has %s", got)
	}
}
