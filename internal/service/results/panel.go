package results

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/forecastd/forecastd/forecast"
	"github.com/forecastd/forecastd/forecast/reference"
	"github.com/forecastd/forecastd/internal/service/store"
	"github.com/forecastd/forecastd/verify"
)

// A panel holds the methods' sums on the same cells, aligned by valid time.
type panel struct {
	panelKey
	stride int // inits in a lead
	times  []time.Time
	sums   map[string][]verify.Sums
	means  map[string][]verify.Mean // laid out as sums are
}

type panelKey struct {
	Section
	lead       int
	comparator string // whose cells they are, if any
}

type panels map[panelKey]*panel

func (s *Stream) panels(ctx context.Context, region store.Region, q Query) (panels, error) {
	curves, err := s.RegionCurves(ctx, region)
	if err != nil {
		return nil, err
	}
	type step struct {
		group  string
		normal float64
	}
	steps := map[time.Time]step{} // many scores share each
	all := panels{}
	err = s.reader.store.Scores(ctx, region, q.Mode, func(score *store.Score) {
		valid, ok := steps[score.ValidTime]
		if !ok {
			season := curves.Season(s.Axis, s.Axis.Index(score.ValidTime))
			valid = step{group(q.By, score.ValidTime), float64(curves.Value(reference.Normal, 0, season))}
			steps[score.ValidTime] = valid
		}
		all.add(Section{score.Mode, region.Name, valid.group}, score, valid.normal, s.Axis.Step.Stride())
	})
	return all, err
}

// add takes scores in order of time.
func (all panels) add(section Section, s *store.Score, normal float64, stride int) {
	key := panelKey{section, s.Lead, s.Comparator}
	p := all[key]
	if p == nil {
		p = &panel{panelKey: key, stride: stride, sums: map[string][]verify.Sums{}, means: map[string][]verify.Mean{}}
		all[key] = p
	}
	if !slices.Contains(p.times[max(0, len(p.times)-1):], s.ValidTime) {
		p.times = append(p.times, s.ValidTime)
	}
	p.sums[s.Method] = appendAt(p.sums[s.Method], len(p.times)-1, s.Sums)
	p.means[s.Method] = appendAt(p.means[s.Method], len(p.times)-1, s.Mean(normal))
}

// appendAt appends a value at an index, after any zeros that it takes to get there.
func appendAt[T any](values []T, index int, value T) []T {
	return append(append(values, make([]T, index-len(values))...), value)
}

// rows returns a row for each method and panel, in order of mode, group, method and lead.
func (all panels) rows(against string) (rows []Row) {
	references := forecast.Baselines()
	if against != "" {
		references = []string{against}
	}
	for key, p := range all {
		if against != "" && p.sums[against] == nil {
			continue
		}
		for method := range p.sums {
			// Our methods' scores on a comparator's cells are of use only against it.
			if method != against && (key.comparator == "" || key.comparator == method || key.comparator == against) {
				rows = append(rows, p.row(method, references))
			}
		}
	}
	slices.SortFunc(rows, compareRows)
	return rows
}

func compareRows(a, b Row) int {
	return cmp.Or(
		cmp.Compare(a.Mode, b.Mode),
		cmp.Compare(a.Group, b.Group),
		slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind),
		slices.Index(forecast.Baselines(), a.Method)-slices.Index(forecast.Baselines(), b.Method),
		cmp.Compare(a.Method, b.Method),
		a.Lead-b.Lead)
}

func (p *panel) row(method string, references []string) Row {
	row := Row{
		Section: p.Section, Lead: p.lead, Method: method, Kind: "model",
		Against: map[string]verify.Comparison{}, Each: p.sums[method], ValidTimes: p.times, panel: p,
	}
	if method == p.comparator {
		row.Kind = "comparator"
	} else if forecast.IsBaseline(method) {
		row.Kind = "baseline"
	}
	means := p.means[method]
	for i, sums := range row.Each {
		if sums.Weight > 0 {
			row.N++
			row.Sums.Add(sums)
			row.Mean.Add(means[i])
		}
	}
	for _, other := range references {
		row.Against[other] = verify.Compare(row.Each, p.sums[other], p.lead*p.stride)
	}
	return row
}
