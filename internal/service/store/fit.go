package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/forecastd/forecastd/forecast"
)

// Settings are the choices that shape a fit.
type Settings struct {
	Leads  int             `json:"leads,omitzero"`
	Seed   uint64          `json:"seed,omitzero"`
	Models []forecast.Spec `json:"models,omitzero"`

	Predictors []Predictor `json:"predictors,omitzero"` // by name
	Blended    []string    `json:"blended,omitzero"`    // the comparators that join the blends

	// Bounds are those that the user has given. It is nil in a fit from before forecasts had bounds, which thus matches no new one.
	Bounds *forecast.Bounds `json:"bounds,omitzero"`
}

// GivenBounds returns the bounds that the user has given, if any.
func (s Settings) GivenBounds() forecast.Bounds { return *cmp.Or(s.Bounds, &forecast.Bounds{}) }

// A Fit is the record of what was learned from the steps before Start: the models and baselines of a mode.
type Fit struct {
	ID       int32
	Kind     Mode
	Start    time.Time
	Settings Settings
	Failures map[string]string // model name to cause
	Editions int64             // of the [Inputs] that it learned from

	// It is one of a sequence, with a fit at Origin and every Refit steps after. With a Refit of 0 it stands alone.
	Origin time.Time
	Refit  int
}

// Matches reports whether two records describe the same fit.
func (f Fit) Matches(other Fit) bool {
	return f.Kind == other.Kind && f.Start.Equal(other.Start) && reflect.DeepEqual(f.Settings, other.Settings)
}

// Methods names the models that could be fitted, and then the baselines.
func (f Fit) Methods() (names []string) {
	for _, model := range f.Settings.Models {
		if f.Failures[model.Name] == "" {
			names = append(names, model.Name)
		}
	}
	return slices.Concat(names, forecast.Baselines())
}

// SaveFit stores a record with its content, and sets its ID.
// If it has an ID already, the content takes the place of the old, and what was made with that is outdated.
func (s *Snapshot) SaveFit(ctx context.Context, fit *Fit, models *forecast.Fit) error {
	fit.Editions = s.trainingInputs(*fit).Editions
	fit.Failures = models.Failures()
	replacing := fit.ID != 0
	err := s.store.transact(ctx, func(tx pgx.Tx) error {
		if err := s.saveFitRecord(ctx, tx, fit); err != nil {
			return err
		}
		if err := writeParts(ctx, tx, fit.ID, models); err != nil {
			return err
		}
		return saveExplanation(ctx, tx, fit.ID, models)
	})
	if err != nil {
		return err
	}
	s.models = decoded{fit.ID, fit.Editions, models}
	if replacing {
		return s.Reload(ctx)
	}
	s.Fits = append(s.Fits, *fit)
	return nil
}

func (s *Snapshot) saveFitRecord(ctx context.Context, tx pgx.Tx, fit *Fit) error {
	if fit.ID == 0 {
		return tx.QueryRow(ctx, `
			INSERT INTO fit (stream_id, kind, start, trained_through, settings, failures, input_editions, origin, refit)
			VALUES ($1, $2, $3, $4, $5, coalesce($6::jsonb, '{}'), $7, $8, $9) RETURNING id`,
			s.ID, fit.Kind, fit.Start, s.Axis.Step.Add(fit.Start, -1), fit.Settings, fit.Failures,
			fit.Editions, cmp.Or(fit.Origin, fit.Start), fit.Refit).Scan(&fit.ID)
	}
	return tx.SendBatch(ctx, batch(pgx.NamedArgs{"stream": s.ID, "fit": fit.ID, "failures": fit.Failures, "editions": fit.Editions},
		"UPDATE fit SET failures = coalesce(@failures::jsonb, '{}'), input_editions = @editions WHERE id = @fit",
		keepForBaselines,
		"DELETE FROM fit_part WHERE fit_id = @fit",
		"DELETE FROM fit_weight WHERE fit_id = @fit",
		"UPDATE issue SET input_values = 0 WHERE fit_id = @fit",
		"UPDATE observation SET checksum = 0 WHERE "+inStreamsRegions+" AND fit_id = @fit",
	)).Close()
}

// Models returns the content of a fit.
func (s *Snapshot) Models(ctx context.Context, fit Fit) (*forecast.Fit, error) {
	if s.anchor.id == fit.ID && s.models.id != fit.ID {
		s.models = s.anchor
	}
	return s.models.load(ctx, s.store, fit)
}

// Anchor is Models for a fit that several others are updated from. It stays in memory while they are saved.
func (s *Snapshot) Anchor(ctx context.Context, fit Fit) (*forecast.Fit, error) {
	if s.models.id == fit.ID {
		s.anchor = s.models
	}
	return s.anchor.load(ctx, s.store, fit)
}

// Load returns the content of a fit, and a request for forecasts of the given regions with its other inputs.
func (s *Snapshot) Load(ctx context.Context, fit Fit, regions []Region) (*forecast.Fit, forecast.Request, error) {
	models, err := s.Models(ctx, fit)
	return models, forecast.Request{Regions: Areas(regions), Predictors: s.Predictors(fit.Settings), Outside: s.Outside(fit.Settings)}, err
}

// decoded holds the content of the fit that was last used. One is enough, since work is ordered by fit.
type decoded struct {
	id       int32
	editions int64
	content  *forecast.Fit
}

func (d *decoded) load(ctx context.Context, s *Store, fit Fit) (*forecast.Fit, error) {
	if d.id != fit.ID || d.editions != fit.Editions {
		content, err := s.readParts(ctx, fit.ID)
		if err != nil {
			return nil, fmt.Errorf("reading a stored fit: %w", err)
		}
		*d = decoded{fit.ID, fit.Editions, content}
	}
	return d.content, nil
}
