package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast"
)

// setLeads is how many leads share a row of outcome_set, as its migration explains.
const setLeads = 16

const setColumns = "region_id mode init comparator_id method first_lead valid_times numbers shape latent"

// numbersOf returns the places of an outcome's numbers, in the order in which they are stored and the view outcome names them.
// A new one goes at the end, where the rows that are stored already lack it.
func numbersOf(o *forecast.Outcome) [13]*float64 {
	s := &o.Sums
	return [...]*float64{
		&o.Value, &o.Anomaly, &o.Spread,
		&s.Weight, &s.SquaredError, &s.AbsoluteError, &s.Error,
		&s.AnomalyProduct, &s.ForecastAnomalySquare, &s.ObservedAnomalySquare,
		&s.CRPS, &s.Covered, &s.Brier,
	}
}

// forecastNumbers is how many of those are the forecast's own. The others are lacking until it is verified.
const forecastNumbers = 3

type setKey struct {
	region          int32
	init, firstLead int
	method          string
}

// An outcomeSet is one method's outcomes from one init in one region, by lead from the key's first. Any may be nil.
type outcomeSet struct {
	setKey
	outcomes []*forecast.Outcome
}

// outcomeSets holds the sets of one mode and comparator.
type outcomeSets struct {
	mode       Mode
	comparator int32
	sets       []*outcomeSet
	byKey      map[setKey]*outcomeSet
}

func (r *Results) sets() *outcomeSets {
	all := &outcomeSets{byKey: map[setKey]*outcomeSet{}}
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		key := setKey{region: r.Regions[o.Region].ID, init: o.Init, firstLead: (o.Lead-1)/setLeads*setLeads + 1, method: o.Method}
		set := all.byKey[key]
		if set == nil {
			set = &outcomeSet{setKey: key, outcomes: make([]*forecast.Outcome, 0, setLeads)}
			all.byKey[key] = set
			all.sets = append(all.sets, set)
		}
		*set.at(o.Lead) = o
	}
	// The views read a region at a time, so its rows should share pages.
	slices.SortStableFunc(all.sets, func(a, b *outcomeSet) int {
		return cmp.Or(cmp.Compare(a.region, b.region), cmp.Compare(a.init, b.init))
	})
	if len(r.Scorings) > 0 {
		all.mode = r.Scorings[0].Mode
		all.comparator = r.Scorings[0].Comparator
	}
	return all
}

// at returns the place of a lead's outcome, making room for it.
func (s *outcomeSet) at(lead int) **forecast.Outcome {
	i := lead - s.firstLead
	s.outcomes = s.outcomes[:max(len(s.outcomes), i+1)]
	return &s.outcomes[i]
}

// mergeStored adds to each set its stored outcomes, and locks their rows. One that the set has too takes its sums and keeps its forecast,
// unless it is paired with a comparator, which may have been revised.
func (all *outcomeSets) mergeStored(ctx context.Context, tx pgx.Tx, axis field.Axis) error {
	var (
		regions []int32
		inits   []time.Time
	)
	for _, set := range all.sets {
		regions = append(regions, set.region)
		inits = append(inits, axis.Stamp(set.init))
	}
	rows, _ := tx.Query(ctx, `
		SELECT region_id, init, method, first_lead, valid_times, numbers, shape FROM outcome_set
		WHERE (region_id, init) IN (SELECT * FROM unnest($1::integer[], $2::date[])) AND mode = $3 AND comparator_id = $4 FOR UPDATE`,
		regions, inits, all.mode, all.comparator)
	var (
		key    setKey
		init   time.Time
		stored storedSet
	)
	_, err := pgx.ForEachRow(rows, []any{&key.region, &init, &key.method, &stored.firstLead, &stored.validTimes, &stored.numbers, &stored.shape}, func() error {
		key.init = axis.Index(init)
		key.firstLead = stored.firstLead
		if set := all.byKey[key]; set != nil {
			set.merge(&stored, all.comparator == 0)
		}
		return nil
	})
	return err
}

func (s *outcomeSet) merge(stored *storedSet, keepForecast bool) {
	for _, old := range stored.outcomes {
		merged := *old
		place := s.at(old.Lead)
		if *place != nil {
			if !keepForecast {
				continue
			}
			merged.Sums = (*place).Sums
		}
		*place = &merged
	}
}

// rows yields the values of [setColumns].
func (all *outcomeSets) rows(axis field.Axis) rows {
	var (
		validTimes pgtype.FlatArray[pgtype.Date]
		numbers    pgtype.Array[float64]
	)
	return rowsOf(all.sets, func(set *outcomeSet) []any {
		validTimes = validTimes[:0]
		for i, o := range set.outcomes {
			validTimes = append(validTimes, pgtype.Date{Time: axis.Stamp(axis.Ahead(set.init, set.firstLead+i)), Valid: o != nil})
		}
		set.encode(&numbers)
		shape, latent := set.distributions()
		return []any{set.region, string(all.mode), axis.Stamp(set.init), all.comparator, set.method, set.firstLead, validTimes, numbers, shape, latent}
	})
}

// encode fills an array with a row for each lead, reusing its memory. Columns at the end that no lead has are left off.
func (s *outcomeSet) encode(array *pgtype.Array[float64]) {
	width := forecastNumbers
	for _, o := range s.outcomes {
		if o != nil && o.Sums.Weight > 0 {
			for k, number := range numbersOf(o) {
				if !math.IsNaN(*number) {
					width = max(width, k+1)
				}
			}
		}
	}
	values := array.Elements[:0]
	for _, o := range s.outcomes {
		end := len(values) + width
		if o != nil {
			places := numbersOf(o)
			known := places[:forecastNumbers]
			if o.Sums.Weight > 0 {
				known = places[:width]
			}
			for _, number := range known {
				values = append(values, *number)
			}
		}
		for len(values) < end {
			values = append(values, math.NaN())
		}
	}
	array.Elements = values
	array.Dims = []pgtype.ArrayDimension{{Length: int32(len(s.outcomes)), LowerBound: 1}, {Length: int32(width), LowerBound: 1}}
	array.Valid = true
}

// A storedSet is the outcomes of a row of outcome_set, as scanned.
type storedSet struct {
	firstLead  int
	validTimes pgtype.FlatArray[pgtype.Date]
	numbers    pgtype.Array[float64]
	shape      storedShape
}

// outcomes yields each valid time with its outcome's lead and numbers. The outcome is reused.
func (s *storedSet) outcomes(yield func(time.Time, *forecast.Outcome) bool) {
	o := forecast.Outcome{Shape: decodeShape(s.shape)}
	places := numbersOf(&o)
	width := int(s.numbers.Dims[1].Length)
	for i, validTime := range s.validTimes {
		if !validTime.Valid {
			continue
		}
		o.Lead = s.firstLead + i
		for k, place := range places {
			*place = math.NaN()
			if k < width {
				*place = s.numbers.Elements[i*width+k]
			}
		}
		if !yield(validTime.Time, &o) {
			return
		}
	}
}
