package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/forecastd/forecastd/verify"
)

const reliabilityColumns = "region_id init fit_id lead reference_id mode method sums"

// reliabilityRows yields the values of [reliabilityColumns] for the outcomes that have tables, unless they are paired with a comparator.
func (s *Snapshot) reliabilityRows(r *Results) rows {
	return func(yield func([]any) bool) {
		sums := pgtype.Array[float32]{Valid: true}
		for _, o := range r.Outcomes {
			if o.Events == nil || r.Scorings[0].Comparator != 0 {
				continue
			}
			sums.Elements = sums.Elements[:0]
			for _, table := range o.Events {
				for _, b := range table {
					sums.Elements = append(sums.Elements, b.Cases, b.Weight, b.Probability, b.Happened, b.Brier)
				}
			}
			sums.Dims = sums.Dims[:0]
			for _, length := range [...]int{len(o.Events), verify.Bins, len(sums.Elements) / len(o.Events) / verify.Bins} {
				sums.Dims = append(sums.Dims, pgtype.ArrayDimension{Length: int32(length), LowerBound: 1})
			}
			scoring := r.Scorings[0]
			if !yield([]any{r.Regions[o.Region].ID, s.Axis.Stamp(o.Init), scoring.Fit, o.Lead, s.Reference.ID, string(scoring.Mode), o.Method, sums}) {
				return
			}
		}
	}
}

// A ReliabilityBin is a row of the view reliability.
type ReliabilityBin struct {
	Method, Event                         string
	Lead, Bin                             int
	Cases                                 int64
	Probability, Frequency, Brier, Weight float64
}

// Reliability returns those of a region, by event, lead and bin. An empty name stands for every event, and 0 for every lead.
func (s *Snapshot) Reliability(ctx context.Context, region string, mode Mode, event string, lead int) ([]ReliabilityBin, error) {
	// It is not prepared, since the server would soon keep one plan for all arguments, which is three times as slow.
	return collect[ReliabilityBin](ctx, s.store, `
		SELECT method, event, lead, bin, cases, probability, frequency, brier, weight FROM public.reliability
		WHERE (stream, region, mode) = ($1, $2, $3) AND $4 IN (event, '') AND $5 IN (lead, 0) ORDER BY event, lead, bin`,
		pgx.QueryExecModeCacheDescribe, s.Name, region, mode, event, lead)
}
