package pipeline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast"
	"github.com/forecastd/forecastd/internal/service/internal/chunk"
	"github.com/forecastd/forecastd/internal/service/store"
)

// nearbyInits is the widest gap between hindcasts that one replay scores. Starting another costs more.
const nearbyInits = 32

// A scorer scores stored forecasts against the steps as they now stand.
type scorer struct {
	forecaster
	comparator *comparator // confines the scores to its cells and steps, and is scored too; may be nil
}

// scorings says what an issue is scored against now, in each region.
func (s scorer) scorings(issue store.Issue) []store.Scoring {
	key := store.ScoringKey{Mode: issue.Mode, Init: issue.Init, Fit: issue.Fit}
	init := s.snap.Axis.Index(issue.Init)
	checksums := make([]int64, s.snap.Fit(issue.Fit).Settings.Leads)
	for i := range checksums {
		lead := i + 1
		checksums[i] = s.snap.History.Checksum(s.snap.Axis.Ahead(init, lead))
		if checksums[i] != 0 { // the scores of events depend on the reference too
			checksums[i] += int64(s.snap.Reference.ID)
		}
		if s.comparator != nil {
			key.Comparator = s.comparator.ID
			checksums[i] = s.comparator.pairedChecksum(checksums[i], init, lead)
		}
	}
	scorings := make([]store.Scoring, len(s.regions))
	for i, region := range s.regions {
		key.Region = region.ID
		scorings[i] = store.Scoring{ScoringKey: key, Checksums: checksums}
	}
	return scorings
}

// results puts the outcomes of some issues of one mode with a note of what they were scored against.
func (s scorer) results(issues []store.Issue, outcomes []forecast.Outcome) *store.Results {
	results := &store.Results{Regions: s.regions, Outcomes: outcomes}
	for _, issue := range issues {
		results.Scorings = append(results.Scorings, s.scorings(issue)...)
	}
	return results
}

// A target is one region and lead of an issue.
type target struct{ region, lead int }

// A pending issue has outcomes whose scores are missing or out of date.
type pending struct {
	store.Issue
	init  int
	due   map[target]bool
	leads []int // those with any that is due
}

// update scores the issues whose stored scorings are out of date, and returns how many there were.
func (s scorer) update(ctx context.Context, scored map[store.ScoringKey][]int64) (int, error) {
	all := s.findPending(scored)
	slices.SortStableFunc(all, func(a, b pending) int { return cmp.Or(cmp.Compare(a.Fit, b.Fit), cmp.Compare(a.Mode, b.Mode)) })
	together := func(a, b pending) bool {
		return a.Fit == b.Fit && a.Mode == b.Mode && b.init-a.init <= nearbyInits
	}
	for _, nearby := range chunk.While(all, together) {
		for group := range slices.Chunk(nearby, s.commitInits()) {
			if err := s.rescore(ctx, group); err != nil {
				return 0, err
			}
		}
	}
	return len(all), nil
}

func (s scorer) findPending(scored map[store.ScoringKey][]int64) (all []pending) {
	for _, issue := range s.snap.Issues {
		if !s.snap.HasForecast(issue) {
			continue
		}
		p := pending{Issue: issue, init: s.snap.Axis.Index(issue.Init), due: map[target]bool{}}
		for region, scoring := range s.scorings(issue) {
			before := scored[scoring.ScoringKey]
			if before == nil && s.comparator != nil {
				before = make([]int64, len(scoring.Checksums)) // a pairing has no outcome until it is verified
			}
			for i, checksum := range scoring.Checksums {
				if before == nil || before[i] != checksum {
					p.due[target{region, i + 1}] = true
					p.leads = append(p.leads, i+1)
				}
			}
		}
		if p.leads != nil {
			slices.Sort(p.leads)
			p.leads = slices.Compact(p.leads)
			all = append(all, p)
		}
	}
	return all
}

// rescore stores, in one transaction, the scores that are due of issues that share a mode and a fit.
func (s scorer) rescore(ctx context.Context, group []pending) (err error) {
	var (
		issues   []store.Issue
		due      = map[int]map[target]bool{} // by init
		outcomes []forecast.Outcome
	)
	for _, p := range group {
		issues = append(issues, p.Issue)
		due[p.init] = p.due
	}
	if issues[0].Mode == store.Hindcast {
		if outcomes, err = s.outcomes(ctx, issues, "scoring", s.comparator, nil); err != nil {
			return err
		}
	}
	// As many leads as one forecast has are in memory at once.
	for leads := range slices.Chunk(s.leadsWithFields(group), s.snap.Fit(issues[0].Fit).Settings.Leads) {
		ours, err := s.ourFields(ctx, leads)
		if err != nil {
			return err
		}
		for i, lead := range leads {
			more, err := s.scoreFields(ctx, lead, ours[i])
			if err != nil {
				return err
			}
			outcomes = append(outcomes, more...)
		}
	}
	outcomes = slices.DeleteFunc(outcomes, func(o forecast.Outcome) bool { return !due[o.Init][target{o.Region, o.Lead}] })
	return s.snap.SaveScores(ctx, s.results(issues, outcomes))
}

// withComparator reports whether an issue answers for the comparator. Of an init's issues, the one with the baselines does.
func (s scorer) withComparator(issue store.Issue) bool {
	return s.comparator != nil && slices.Contains(issue.Methods, forecast.Baselines()[0])
}

// leadsWithFields returns those that are due and have a forecast that is stored as fields: a live one, or the comparator's.
func (s scorer) leadsWithFields(group []pending) (leads []store.IssueLead) {
	for _, p := range group {
		if p.Mode != store.Live && !s.withComparator(p.Issue) {
			continue
		}
		for _, lead := range p.leads {
			leads = append(leads, store.IssueLead{Issue: p.Issue, Lead: lead})
		}
	}
	return leads
}

// scoreFields scores our fields of such a lead, and the comparator's.
func (s scorer) scoreFields(ctx context.Context, l store.IssueLead, fields forecast.Fields) (outcomes []forecast.Outcome, err error) {
	init := s.snap.Axis.Index(l.Init)
	valid := s.snap.Axis.Ahead(init, l.Lead)
	withComparator := s.withComparator(l.Issue)
	observed, err := field.ReadField(ctx, s.snap.History, valid)
	if err != nil {
		return nil, err
	}
	var theirs forecast.MethodFields
	if s.comparator != nil {
		if theirs, err = s.comparatorFields(ctx, init, l.Lead); err != nil {
			return nil, err
		}
		blankWhereMissing(observed, theirs.Mean)
	}
	if withComparator {
		fields.Methods = append(fields.Methods, theirs)
	}
	curves, err := s.snap.Curves(ctx, field.Span{From: valid, To: valid + 1})
	if err != nil {
		return nil, err
	}
	outcomes = fields.Score(forecast.Truth{
		Grid: s.snap.Layout.Grid, Regions: store.Areas(s.regions), Observed: observed,
		Reference: curves, Season: curves.Season(s.snap.Axis, valid),
	})
	if withComparator {
		outcomes = s.withUncovered(outcomes)
	}
	for i := range outcomes {
		outcomes[i].Init = init
		outcomes[i].Lead = l.Lead
	}
	return outcomes, nil
}

// comparatorFields returns the comparator's forecast, on the cells that were observed at the init, as ours is.
func (s scorer) comparatorFields(ctx context.Context, init, lead int) (forecast.MethodFields, error) {
	theirs, err := s.comparator.values.read(ctx, init, lead)
	if err != nil {
		return theirs, err
	}
	theirs.Name = s.comparator.Name
	atInit, err := field.ReadField(ctx, s.snap.History, init)
	blankWhereMissing(theirs.Mean, atInit)
	return theirs, err
}

// ourFields returns the fields of live issues that share a fit. Of hindcasts' it returns only what another forecast is scored with.
func (s scorer) ourFields(ctx context.Context, leads []store.IssueLead) (fields []forecast.Fields, err error) {
	if leads[0].Mode == store.Live {
		return s.snap.LiveLeads(ctx, leads)
	}
	models, err := s.snap.Models(ctx, s.snap.Fit(leads[0].Fit))
	if err != nil {
		return nil, err
	}
	for _, l := range leads {
		fields = append(fields, forecast.Fields{Climatology: models.Climatology(s.snap.Axis.Step.Ahead(l.Init, l.Lead))})
	}
	return fields, nil
}

// withUncovered adds an empty outcome for each region in which the comparator has no cell, to replace any from before a revision.
func (s scorer) withUncovered(outcomes []forecast.Outcome) []forecast.Outcome {
	covered := make([]bool, len(s.regions))
	for _, o := range outcomes {
		covered[o.Region] = covered[o.Region] || o.Method == s.comparator.Name
	}
	for region := range s.regions {
		if !covered[region] {
			outcomes = append(outcomes, forecast.Outcome{Method: s.comparator.Name, Region: region, Value: math.NaN(), Anomaly: math.NaN(), Spread: math.NaN()})
		}
	}
	return outcomes
}
