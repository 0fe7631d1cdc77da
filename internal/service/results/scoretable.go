package results

import (
	"context"
	"slices"
	"strconv"

	"github.com/forecastd/forecastd/forecast"
	"github.com/forecastd/forecastd/internal/format/tabular"
	"github.com/forecastd/forecastd/internal/service/store"
	"github.com/forecastd/forecastd/verify"
)

// A metric is a score that is derived from pooled sums.
type metric struct {
	name     string // of its column in the views
	of       func(Row) float64
	hasUnits bool                            // those of the stream
	skill    func(verify.Comparison) float64 // may be nil
}

// The scores that commands and pages offer. A test holds each equal to its column of rmse_by_lead.
var (
	cellMetrics = []metric{
		{"rmse", func(r Row) float64 { return r.Sums.RMSE() }, true, func(c verify.Comparison) float64 { return c.Skill }},
		{"mae", func(r Row) float64 { return r.Sums.MAE() }, true, nil},
		{"bias", func(r Row) float64 { return r.Sums.Bias() }, true, nil},
		{"acc", func(r Row) float64 { return r.Sums.Correlation() }, false, nil},
		{"crps", func(r Row) float64 { return r.Sums.MeanCRPS() }, true, func(c verify.Comparison) float64 { return c.CRPSSkill }},
		{"coverage90", func(r Row) float64 { return r.Sums.Coverage() }, false, nil},
		{"brier", func(r Row) float64 { return r.Sums.MeanBrier() }, false, func(c verify.Comparison) float64 { return c.BrierSkill }},
	}
	meanMetrics = []metric{
		{"region_mean_rmse", func(r Row) float64 { return r.Mean.RMSE() }, true, nil},
		{"region_mean_correlation", func(r Row) float64 { return r.Mean.Correlation() }, false, nil},
		{"region_mean_coverage90", func(r Row) float64 { return r.Mean.Coverage() }, false, nil},
	}
	allMetrics = slices.Concat(cellMetrics, meanMetrics)
)

// MetricNames lists the scores that [Scoreboard.WriteText] can show.
func MetricNames() []string { return namesOf(allMetrics) }

// Metrics returns the row's scores, in the order of [MetricNames].
func (r Row) Metrics() []any { return r.scores(allMetrics) }

func namesOf(metrics []metric) (names []string) {
	for _, m := range metrics {
		names = append(names, m.name)
	}
	return names
}

func (r Row) scores(metrics []metric) (scores []any) {
	for _, m := range metrics {
		scores = append(scores, m.of(r))
	}
	return scores
}

// ScoreTable answers a query for programs: a row per method and lead, with every score.
func (s *Stream) ScoreTable(ctx context.Context, q Query) (*tabular.Table, error) {
	lines, err := mapSections(ctx, s, q, store.Live, func(section *Scoreboard) (lines [][]any) {
		for _, row := range section.Rows {
			lines = append(lines, section.cells(row))
		}
		return lines
	})
	return &tabular.Table{Columns: q.columns(), Rows: slices.Concat(lines...)}, err
}

func (q Query) columns() []string {
	columns := []string{"mode", "method", "kind", "region"}
	add := func(more ...string) { columns = append(columns, more...) }
	if q.By != "" {
		add(q.By)
	}
	add("lead", "n")
	add(namesOf(cellMetrics)...)
	if q.Against != "" {
		add("against", "pairs", "difference", "difference_low", "difference_high", "skill", "skill_low", "skill_high")
	} else {
		for _, name := range forecast.Baselines() {
			add("skill_"+name, "skill_"+name+"_low", "skill_"+name+"_high")
		}
	}
	add("withdrawn")
	add(namesOf(meanMetrics)...)
	if q.Against != "" {
		add("crps_skill", "brier_skill")
	} else {
		add("crps_skill_"+Climatology, "brier_skill_"+Climatology, "crps_skill_"+Reference, "brier_skill_"+Reference)
	}
	return columns
}

func (b *Scoreboard) cells(row Row) []any {
	cells := []any{string(row.Mode), row.Method, row.Kind, row.Region}
	add := func(values ...any) { cells = append(cells, values...) }
	if number, err := strconv.Atoi(row.Group); err == nil {
		add(number)
	} else if b.By != "" {
		add(row.Group)
	}
	add(row.Lead, row.N)
	add(row.scores(cellMetrics)...)
	withSpread := []string{Climatology, Reference}
	if c, ok := row.Against[b.Against]; ok {
		add(b.Against, c.N, c.Difference, c.DifferenceLow, c.DifferenceHigh, c.Skill, c.SkillLow, c.SkillHigh)
		withSpread = []string{b.Against}
	} else {
		for _, name := range forecast.Baselines() {
			c := row.Against[name]
			add(c.Skill, c.SkillLow, c.SkillHigh)
		}
	}
	add(b.Withdrawn(row.Section, row.Lead))
	add(row.scores(meanMetrics)...)
	for _, name := range withSpread {
		add(row.Against[name].CRPSSkill, row.Against[name].BrierSkill)
	}
	return cells
}
