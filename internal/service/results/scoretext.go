package results

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/forecastd/forecastd/internal/format/tabular"
	"github.com/forecastd/forecastd/verify"
)

// ScoreText answers a query for people: for each mode, region and group, one metric by method and lead.
// The mode whose record says most comes first. The text is empty if there are no scores.
func (s *Stream) ScoreText(ctx context.Context, q Query, name string) (string, error) {
	m := allMetrics[slices.Index(MetricNames(), name)]
	parts, err := mapSections(ctx, s, q, s.FullestMode(), func(section *Scoreboard) []string { return section.textParts(m) })
	return strings.Join(slices.Concat(parts...), "\n"), err
}

// textParts returns the tables and the verdict of a board that has one section.
func (b *Scoreboard) textParts(m metric) (parts []string) {
	section := b.Rows[0].Section
	title := b.title(section, m)
	if b.Against != "" {
		return []string{titled(title, b.differences())}
	}
	for i, match := range b.Matches() {
		switch {
		case match.Kind == "comparator":
			parts = append(parts, titled(title+", on the cells and forecasts that "+match.Subject+" has", b.pivot(match, m)))
		case i > 0:
			parts = append(parts, titled(title+", on the forecasts that "+match.Subject+" made", b.pivot(match, m)))
		default:
			parts = append(parts, titled(title, b.withWithdrawn(b.pivot(match, m))))
		}
	}
	if verdict, ok := b.Verdict(section); ok && b.By == "" {
		var text strings.Builder
		for _, sentence := range verdict.Sentences() {
			text.WriteString(tabular.Printable(sentence) + "\n")
		}
		parts = append(parts, text.String())
	}
	return parts
}

func titled(title string, table *tabular.Table) string {
	var text strings.Builder
	text.WriteString(tabular.Printable(title) + "\n")
	_ = table.Write(&text, tabular.Text) // a builder takes everything
	return text.String()
}

func (b *Scoreboard) title(key Section, m metric) string {
	what := m.name
	if b.Against != "" {
		what = "rmse minus that of " + b.Against + ", with its 95% interval,"
	}
	if units := b.Stream.UnitsOf(key.Region); (m.hasUnits || b.Against != "") && units != "" && units != "1" {
		what += " in " + UnitsLabel(units)
	}
	place := strings.TrimSpace(key.Region + " " + key.Group)
	if b.By == "month" {
		place = key.Region + " month " + key.Group
	}
	return fmt.Sprintf("%s %s, region %s: %s", b.Stream.Name, key.Mode, place, what)
}

// tableByLead returns an empty table with a column of names, and one for each lead.
func (s *Stream) tableByLead(names string, leads int) *tabular.Table {
	table := tabular.New(names)
	for lead := 1; lead <= leads; lead++ {
		table.Columns = append(table.Columns, fmt.Sprintf("%s %d", s.Layout.Step.Unit(), lead))
	}
	return table
}

func (b *Scoreboard) leads() int {
	return slices.MaxFunc(b.Rows, func(x, y Row) int { return x.Lead - y.Lead }).Lead
}

// line returns a line of a table by lead, from the rows of one method.
func (b *Scoreboard) line(label string, rows []Row, cell func(Row) any) []any {
	cells := make([]any, b.leads()+1)
	cells[0] = label
	for _, row := range rows {
		cells[row.Lead] = cell(row)
	}
	return cells
}

func (b *Scoreboard) withWithdrawn(table *tabular.Table) *tabular.Table {
	if slices.ContainsFunc(b.Rows, func(row Row) bool { return b.Withdrawn(row.Section, row.Lead) > 0 }) {
		table.Add(b.line("withdrawn, left out", b.Rows, func(row Row) any { return b.Withdrawn(row.Section, row.Lead) })...)
	}
	return table
}

// differences returns the table of a query with Against. A count of forecasts follows the methods that have it.
func (b *Scoreboard) differences() *tabular.Table {
	table := b.Stream.tableByLead("method", b.leads())
	format := numberFormat(b.Rows[0].Sums.RMSE(), 4)
	pairs := func(rows []Row) []any {
		return b.line("forecasts", rows, func(row Row) any { return row.Against[b.Against].N })
	}
	methods := ByMethod(b.Rows)
	for i, rows := range methods {
		table.Add(b.line(rows[0].Label(), rows, func(row Row) any { return interval(row.Against[b.Against], format) })...)
		if i+1 == len(methods) || !slices.Equal(pairs(rows), pairs(methods[i+1])) {
			table.Add(pairs(rows)...)
		}
	}
	return b.withWithdrawn(table)
}

func (b *Scoreboard) pivot(match Match, m metric) *tabular.Table {
	table := b.Stream.tableByLead("method", b.leads())
	table.Columns = append(table.Columns, "pooled")
	format := "%" + numberFormat(m.of(match.Rows[0]), 3)
	methods := ByMethod(match.Rows)
	for _, rows := range methods {
		var pooled Row
		cells := b.line(rows[0].Label(), rows, func(row Row) any {
			pooled.Sums.Add(row.Sums)
			pooled.Mean.Pool(row.Mean)
			return number(format, m.of(row))
		})
		if !math.IsNaN(m.of(pooled)) {
			table.Add(append(cells, number(format, m.of(pooled)))...)
		}
	}
	addSkill := func(baseline, label string) {
		for _, rows := range methods {
			if rows[0].Kind != "baseline" && !math.IsNaN(m.skill(rows[0].Against[baseline])) {
				table.Add(b.line(rows[0].Method+" vs "+label, rows, func(row Row) any { return percentage(m.skill(row.Against[baseline])) })...)
			}
		}
	}
	if m.skill != nil {
		addSkill(Reference, "damped")
	}
	if m.skill != nil && m.name != "rmse" {
		addSkill(Climatology, Climatology)
	}
	table.Add(b.line("forecasts", methods[0], func(row Row) any { return row.N })...)
	return table
}

// Label returns the method's name, and marks a comparator as one.
func (r Row) Label() string {
	if r.Kind == "comparator" {
		return r.Method + " (comparator)"
	}
	return r.Method
}

// numberFormat returns the precision and verb that show numbers of a size like v's with that many decimals, or digits if they are tiny or huge.
func numberFormat(v float64, digits int) string {
	switch v = math.Abs(v); {
	case v > 0 && v < 1e-5 || v >= 1e6:
		return fmt.Sprintf(".%de", digits-1)
	case v > 0 && v < 0.01:
		digits -= 1 + int(math.Floor(math.Log10(v)))
	}
	return fmt.Sprintf(".%df", digits)
}

func number(format string, v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	return fmt.Sprintf(format, v)
}

func percentage(share float64) string { return number("%+.1f%%", 100*share) }

func interval(c verify.Comparison, format string) string {
	return number("%+"+format, c.Difference) + number(" ±%"+format, c.DifferenceHigh-c.Difference)
}
