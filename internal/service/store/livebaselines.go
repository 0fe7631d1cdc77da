package store

import (
	"context"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
	"github.com/forecastd/forecastd/internal/service/internal/chunk"
)

// An IssueLead is one lead of an issue.
type IssueLead struct {
	Issue
	Lead int
}

// LiveFields is LiveModels with the baselines and the climatology, which take the fit to compute.
func (s *Snapshot) LiveFields(ctx context.Context, issue Issue, lead int) (forecast.Fields, error) {
	fields, err := s.LiveLeads(ctx, []IssueLead{{issue, lead}})
	if err != nil {
		return forecast.Fields{}, err
	}
	return fields[0], nil
}

// A liveRead is a lead's stored fields, with the fit that gives its baselines. That is zero if they are stored too.
type liveRead struct {
	IssueLead
	fields *forecast.Fields
	fit    Fit
}

// LiveLeads is LiveFields for several leads, in order of init. That is faster than one at a time if their inits are near.
func (s *Snapshot) LiveLeads(ctx context.Context, leads []IssueLead) ([]forecast.Fields, error) {
	fields := make([]forecast.Fields, len(leads))
	reads := make([]liveRead, len(leads))
	err := parallel.For(ctx, len(leads), func(_, i int) (err error) {
		r := &reads[i]
		*r = liveRead{IssueLead: leads[i], fields: &fields[i]}
		if fields[i], err = s.LiveModels(ctx, r.Issue, r.Lead); err != nil || fields[i].Climatology != nil {
			return err
		}
		// The fit may have been made again since the snapshot was taken.
		return s.store.pool.QueryRow(ctx, `
			SELECT f.id, f.input_editions FROM issue i JOIN fit f ON f.id = coalesce(baseline_fit_id, fit_id)
			WHERE i.stream_id = $1 AND mode = 'live' AND init = $2`, s.ID, r.Init).Scan(&r.fit.ID, &r.fit.Editions)
	})
	if err != nil {
		return nil, err
	}
	reads = slices.DeleteFunc(reads, func(r liveRead) bool { return r.fit.ID == 0 })
	for _, together := range chunk.While(reads, func(a, b liveRead) bool { return a.fit.ID == b.fit.ID }) {
		if err := s.addBaselines(ctx, together); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// addBaselines completes the fields of some reads that share a fit.
func (s *Snapshot) addBaselines(ctx context.Context, reads []liveRead) error {
	axis := field.Axis{Step: s.Axis.Step, Start: reads[0].Init}
	inits := &field.Series{Grid: s.Layout.Grid, Step: axis.Step, Start: axis.Start}
	inits.Means = make([][]float32, axis.Index(reads[len(reads)-1].Init)+1)
	var targets []forecast.Target
	for _, r := range reads {
		init := axis.Index(r.Init)
		targets = append(targets, forecast.Target{Init: init, Lead: r.Lead})
		if inits.Means[init] != nil {
			continue
		}
		stored, err := s.readLive(ctx, r.Issue, 0)
		if err != nil {
			return err
		}
		inits.Means[init] = stored[quantity{"", "init"}]
	}
	models, err := s.Models(ctx, reads[0].fit)
	if err != nil {
		return err
	}
	baselines, err := models.BaselinesFrom(ctx, inits, targets)
	for i, made := range baselines {
		fields := reads[i].fields
		fields.Climatology = made.Climatology
		fields.Methods = append(fields.Methods, made.Methods...)
	}
	return err
}
