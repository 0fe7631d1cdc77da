package pipeline_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/forecastd/forecastd/internal/service/config"
	"github.com/forecastd/forecastd/internal/service/results"
	"github.com/forecastd/forecastd/internal/service/store"
)

// The views and the scoreboard pool the same sums, one in SQL and one in Go.
func TestViewsAgreeWithTheScoreboard(t *testing.T) {
	s := newSite(t)
	s.write(0, 220)
	s.backfill(130, 219, config.Never)
	for _, by := range []string{"", "season", "month", "year"} {
		board := s.scoreboard("sea", results.Query{By: by})
		checked := 0
		for _, row := range board.Rows {
			if row.Method != "kernel" || row.Lead == 2 {
				continue
			}
			view, where := "lead", fmt.Sprintf("method = 'kernel' AND lead = %d", row.Lead)
			if by != "" {
				view, where = by, fmt.Sprintf("%s AND %s = '%s'", where, by, row.Group)
			}
			want := []float64{float64(row.N)}
			for _, score := range row.Metrics() {
				want = append(want, score.(float64))
			}
			s.expectNear(want, "SELECT n, %s FROM rmse_by_%s WHERE %s", strings.Join(results.MetricNames(), ", "), view, where)
			for baseline, c := range row.Against {
				s.expectNear([]float64{float64(c.N), c.Skill, c.SkillLow, c.SkillHigh, c.CRPSSkill, c.BrierSkill},
					"SELECT n, skill, skill_low, skill_high, crps_skill, brier_skill FROM skill_by_%s WHERE %s AND baseline = '%s'", view, where, baseline)
			}
			checked++
		}
		if checked < 2 {
			t.Errorf("only %d rows by %q", checked, by)
		}
	}
}

func (s *site) expectNear(want []float64, sql string, args ...any) {
	s.Helper()
	cells := strings.Split(s.query(sql, args...), ",")
	for i, v := range want {
		got, err := strconv.ParseFloat(cells[i], 64)
		if math.IsNaN(v) != (err != nil) || math.Abs(got-v) > 1e-9 {
			s.Errorf("%s: got %v, want %v", fmt.Sprintf(sql, args...), cells, want)
			return
		}
	}
}

func TestViewsAgreeWithEachOther(t *testing.T) {
	s := newSite(t)
	s.write(0, 220)
	s.backfill(180, 210, 20)
	s.expect("93,true", `SELECT count(*), bool_and(w.rmse = m.rmse AND w.damped_persistence = d.rmse AND w.skill = 1 - m.rmse / d.rmse)
		FROM weekly_rmse w JOIN scores m USING (init, lead) JOIN scores d USING (init, lead)
		WHERE m.method = 'blend' AND d.method = 'damped_persistence'`)
	s.expect("651,true", `SELECT count(*), bool_and(abs(f.value - o.value - s.bias) < 1e-4)
		FROM region_forecasts f JOIN scores s USING (method, init, lead, valid_time) JOIN region_observations o USING (valid_time)`)
	s.expect("9,true", `SELECT count(*), bool_and(abs(region_mean_correlation - correlation) < 1e-4 AND abs(region_mean_coverage90 - coverage) < 1e-9)
		FROM rmse_by_lead JOIN (
			SELECT method, lead, corr(f.anomaly, o.anomaly) AS correlation, avg((o.value BETWEEN lower90 AND upper90)::int) AS coverage
			FROM region_forecasts f JOIN region_observations o USING (valid_time) GROUP BY 1, 2) joined USING (method, lead)
		WHERE method IN ('blend', 'kernel', 'damped_persistence')`)
	s.expect("3,true", `SELECT count(*), bool_and(abs(crps_skill - (1 - m.crps / d.crps)) < 1e-9 AND abs(brier_skill - (1 - m.brier / d.brier)) < 1e-9)
		FROM skill_by_lead JOIN rmse_by_lead m USING (method, lead) JOIN rmse_by_lead d USING (lead)
		WHERE m.method = 'blend' AND baseline = 'damped_persistence' AND d.method = baseline`)
	s.expect("true", `SELECT bool_and(abs(f.value - o.value) < 1e-4 AND f.units = 'degC')
		FROM region_forecasts f JOIN region_observations o ON o.valid_time = f.init WHERE f.method = 'persistence'`)
}

func TestDropLeavesNoRowAndRenameKeepsAll(t *testing.T) {
	s := newSite(t)
	s.write(0, 200)
	s.writeComparator(190, 200)
	s.settings = "comparators.other = {source = 'other.nc', kind = 'analysis'}"
	s.backfill(190, 199, 0)
	s.run()
	db := s.pipeline.Store
	record, err := db.Stream(t.Context(), "sea")
	s.must(err)
	_, err = db.EnsureStream(t.Context(), "taken", s.now)
	s.must(err)

	snap, err := db.Snapshot(t.Context(), record)
	s.must(err)
	s.must(snap.Withdraw(t.Context(), store.Withdrawal{Init: week(199), Reason: "a test"}))

	s.refuses(db.RenameStream(t.Context(), record, "taken"), "already")
	s.must(db.RenameStream(t.Context(), record, "ocean"))
	s.expect("ocean,200", "SELECT stream, count(*) FROM region_observations GROUP BY 1")

	s.must(db.DropStream(t.Context(), record))
	for table := range strings.FieldsSeq("source_file step step_block region fit fit_part fit_piece fit_weight issue live_block outcome_set scoring observation run finding withdrawal withdrawn_mean withdrawn_block") {
		s.expect("0", "SELECT count(*) FROM forecastd.%s", table)
	}
	s.expect("taken", "SELECT name FROM forecastd.stream")
}
