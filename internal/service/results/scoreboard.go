package results

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/forecastd/forecastd/internal/numeric/parallel"
	"github.com/forecastd/forecastd/internal/service/store"
	"github.com/forecastd/forecastd/verify"
)

// Reference is the baseline that skill is quoted against where there is room for only one.
const Reference = "damped_persistence"

// Climatology is the other baseline that has a spread, against which the skill of a distribution is usually quoted.
const Climatology = "climatology"

// A Query narrows and splits the scores. The zero value takes them all.
type Query struct {
	Mode    store.Mode
	Region  string
	By      string // "season", "month" or "year", of the valid time
	Against string // a method to compare the others with, in place of the baselines
}

// A Section names the forecasts that are pooled together, lead by lead.
type Section struct {
	Mode   store.Mode
	Region string
	Group  string // the season, month (01 to 12) or year, if the query asks
}

// A Row is one method's scores at one lead. Methods may have made different forecasts: rank them only within a [Match].
type Row struct {
	Section
	Lead   int
	Method string
	Kind   string // model, baseline or comparator
	N      int
	Sums   verify.Sums
	Mean   verify.MeanSums // of the region's mean
	// Against holds the comparison with each baseline, or with the query's method.
	Against map[string]verify.Comparison
	// Each holds the sums of the forecast of each of ValidTimes. Their weight is zero where the method made none.
	Each       []verify.Sums
	ValidTimes []time.Time

	panel *panel
}

// kinds lists those of methods, in the order of their rows.
var kinds = []string{"model", "baseline", "comparator"}

// A Scoreboard pools a stream's stored scores by method and lead, and compares methods on the same forecasts.
type Scoreboard struct {
	Query
	Stream *Stream
	Rows   []Row // in order of mode, region, group, method and lead
}

// Scoreboard answers a query. It holds the sums of every forecast, which are megabytes for each region.
func (s *Stream) Scoreboard(ctx context.Context, q Query) (*Scoreboard, error) {
	rows, err := mapSections(ctx, s, q, store.Live, func(section *Scoreboard) []Row { return section.Rows })
	return &Scoreboard{Query: q, Stream: s, Rows: slices.Concat(rows...)}, err
}

// mapSections returns what f makes of the board of each section, in order of mode, region and group.
// The given mode comes first. Only the regions in progress are held, unless f keeps them.
func mapSections[T any](ctx context.Context, s *Stream, q Query, first store.Mode, f func(*Scoreboard) T) ([]T, error) {
	regions, err := s.chooseRegions(q.Region)
	if err != nil {
		return nil, err
	}
	leading, following := make([][]T, len(regions)), make([][]T, len(regions))
	err = parallel.For(ctx, len(regions), func(_, i int) error {
		all, err := s.panels(ctx, regions[i], q)
		if err != nil {
			return err
		}
		for _, rows := range bySection(all.rows(q.Against)) {
			made := f(&Scoreboard{Query: q, Stream: s, Rows: rows})
			if rows[0].Mode == first {
				leading[i] = append(leading[i], made)
			} else {
				following[i] = append(following[i], made)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	made := slices.Concat(append(leading, following...)...)
	if q.Against != "" && len(made) == 0 {
		return nil, notFound("stream %q has no scores of a method %q to compare with", s.Name, q.Against)
	}
	return made, nil
}

// chooseRegions returns the region with a name, or all of them if that is empty.
func (s *Stream) chooseRegions(name string) ([]store.Region, error) {
	if name == "" {
		return s.Regions, nil
	}
	region, err := s.Region(name)
	return []store.Region{region}, err
}

// Withdrawn returns how many forecasts a section leaves out at a lead, because they were withdrawn.
func (b *Scoreboard) Withdrawn(section Section, lead int) (count int) {
	for _, w := range b.Stream.Withdrawals {
		valid := b.Stream.Axis.Step.Ahead(w.Init, lead)
		if section.Mode == store.Live && group(b.By, valid) == section.Group && b.Stream.Has(b.Stream.Axis.Index(valid)) {
			count++
		}
	}
	return count
}

func group(by string, valid time.Time) string {
	switch by {
	case "season":
		return [...]string{"DJF", "MAM", "JJA", "SON"}[valid.Month()%12/3]
	case "month":
		return valid.Format("01")
	case "year":
		return strconv.Itoa(valid.Year())
	default:
		return ""
	}
}

// A StepScore is what the view weekly_rmse says of one forecast. An RMSE that is lacking is NaN.
type StepScore struct {
	Init, ValidTime time.Time
	Method          string // the issued model
	RMSE, Reference float64
}

// ByStep returns the issued model's errors at one lead, in time order. The board must have a single section.
func (b *Scoreboard) ByStep(lead int) (scores []StepScore) {
	reference := b.Row(Reference, lead)
	for i, valid := range reference.ValidTimes {
		init := b.Stream.Axis.Ahead(b.Stream.Axis.Index(valid), -lead)
		issues := b.Stream.IssuesAt(b.Mode, init)
		if issues == nil { // it was stored after the stream was read
			continue
		}
		score := StepScore{Init: issues[0].Init, ValidTime: valid, Method: issues[0].Issued}
		score.RMSE = b.Row(score.Method, lead).rmseAt(i)
		score.Reference = reference.rmseAt(i)
		scores = append(scores, score)
	}
	return scores
}

// Row returns the first row of a method and lead, or one whose scores are all NaN.
func (b *Scoreboard) Row(method string, lead int) Row {
	if i := slices.IndexFunc(b.Rows, func(row Row) bool { return row.Lead == lead && row.Method == method }); i >= 0 {
		return b.Rows[i]
	}
	return Row{}
}

func (r Row) rmseAt(i int) float64 {
	if i >= len(r.Each) {
		return math.NaN()
	}
	return r.Each[i].RMSE()
}
