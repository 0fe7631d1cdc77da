package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast"
)

const liveColumns = "stream_id init lead block method quantity present cells origin unit"

// IssuedFields are what a live issue stores of its fields.
type IssuedFields struct {
	Init  []float32 // the step that it started from, which with the fit stands for the baselines
	Leads []forecast.Fields
}

// A liveField is one that has rows in live_block.
type liveField struct {
	lead             int
	method, quantity string
	values           []float32
	rounded          bool
}

func (l *IssuedFields) fields(issue Issue, grid *field.Grid) []liveField {
	fields := []liveField{{quantity: "init", values: l.Init}}
	for i, lead := range l.Leads {
		for _, m := range lead.Methods {
			if forecast.IsBaseline(m.Name) {
				continue
			}
			fields = append(fields, liveField{i + 1, m.Name, "mean", m.Mean, isRounded(grid)}, liveField{i + 1, m.Name, "spread", m.Spread, isRounded(grid)})
			if m.Name == issue.Issued { // the only one that SQL reads
				locations, scales := latentFields(m, lead.Shapes)
				fields = append(fields, liveField{i + 1, m.Name, "location", locations, false}, liveField{i + 1, m.Name, "scale", scales, false})
			}
		}
	}
	return fields
}

func (s *Snapshot) saveLive(ctx context.Context, tx pgx.Tx, issue Issue, live *IssuedFields) error {
	if shapes := live.Leads[0].Shapes; shapes != nil {
		const keepShapes = "UPDATE issue SET shapes = $3 WHERE stream_id = $1 AND mode = 'live' AND init = $2"
		if _, err := tx.Exec(ctx, keepShapes, s.ID, issue.Init, encodeShapes(shapes)); err != nil {
			return err
		}
	}
	return copyRows(ctx, tx, "live_block", liveColumns, func(yield func([]any) bool) {
		for _, f := range live.fields(issue, s.Layout.Grid) {
			for b := range encodeBlocks(f.values) {
				var origin, unit any
				if f.rounded {
					r := b.round()
					origin, unit = r.origin, r.unit
				}
				if !yield([]any{s.ID, issue.Init, f.lead, b.number, f.method, f.quantity, b.present, b.cells, origin, unit}) {
					return
				}
			}
		}
	})
}

type quantity struct{ method, name string }

// readLive returns the fields that are stored of a live issue's lead.
func (s *Snapshot) readLive(ctx context.Context, issue Issue, lead int) (map[quantity][]float32, error) {
	var (
		fields         = map[quantity][]float32{}
		q              quantity
		number         int
		present, cells pgtype.DriverBytes
		origin, unit   pgtype.Float4
	)
	rows, _ := s.store.pool.Query(ctx, `
		SELECT method, quantity, block, present, cells, origin, unit FROM live_block
		WHERE stream_id = $1 AND init = $2 AND lead = $3 AND quantity IN ('init', 'climatology', 'mean', 'spread')`, s.ID, issue.Init, lead)
	_, err := pgx.ForEachRow(rows, []any{&q.method, &q.name, &number, &present, &cells, &origin, &unit}, func() error {
		if unit.Valid {
			cells = packing{origin.Float32, unit.Float32}.expand(cells)
		}
		b, err := decodeBlock(present, cells, block{})
		if fields[q] == nil {
			fields[q] = s.missingField()
		}
		b.expand(fields[q], number)
		return err
	})
	return fields, err
}

func (s *Snapshot) missingField() []float32 {
	return slices.Repeat([]float32{field.Missing}, s.Layout.Grid.Cells())
}

// LiveModels returns one lead of a live issue, as it was issued. It may lack the baselines and the climatology.
func (s *Snapshot) LiveModels(ctx context.Context, issue Issue, lead int) (forecast.Fields, error) {
	if !issue.HasFields {
		return forecast.Fields{}, fmt.Errorf("the fields issued from %s have been dropped, as keep_fields asks", issue.Init.Format(time.DateOnly))
	}
	var shapes []storedShape
	err := s.store.pool.QueryRow(ctx, "SELECT shapes FROM issue WHERE stream_id = $1 AND mode = 'live' AND init = $2", s.ID, issue.Init).Scan(&shapes)
	if err != nil {
		return forecast.Fields{}, fmt.Errorf("reading the forecast from %s: %w", issue.Init.Format(time.DateOnly), err)
	}
	stored, err := s.readLive(ctx, issue, lead)
	// The first release stored every method, and the climatology.
	fields := forecast.Fields{Climatology: stored[quantity{"", "climatology"}], Shapes: decodeShapes(shapes)}
	for _, name := range issue.Methods {
		if fields.Climatology == nil && forecast.IsBaseline(name) {
			continue
		}
		m := forecast.MethodFields{Name: name, Mean: stored[quantity{name, "mean"}], Spread: stored[quantity{name, "spread"}]}
		if m.Mean == nil {
			m.Mean = s.missingField()
		}
		fields.Methods = append(fields.Methods, m)
	}
	return fields, err
}

// Parts of statements, with the arguments that they name.
const (
	// keepForBaselines moves the parts of a fit that is to be made again to a superseded one, if live forecasts need them.
	keepForBaselines = `
		WITH needing AS (SELECT init FROM issue WHERE fit_id = @fit AND has_fields AND baseline_fit_id IS NULL),
		kept AS (
			INSERT INTO fit (stream_id, kind, start, trained_through, settings, failures)
			SELECT stream_id, 'superseded', start, trained_through, '{}', '{}' FROM fit WHERE id = @fit AND EXISTS (SELECT FROM needing) RETURNING id
		), moved AS (UPDATE fit_part SET fit_id = kept.id FROM kept WHERE fit_id = @fit)
		UPDATE issue SET baseline_fit_id = kept.id FROM kept WHERE fit_id = @fit AND has_fields AND init IN (SELECT init FROM needing)`
	dropSuperseded = "DELETE FROM fit f WHERE stream_id = @stream AND kind = 'superseded' AND NOT EXISTS (SELECT FROM issue WHERE baseline_fit_id = f.id)"
)

// DropLiveFields deletes the fields of the live issues before a date. Their scores and region means stay.
func (s *Store) DropLiveFields(ctx context.Context, stream *Stream, before time.Time) error {
	return s.execute(ctx, pgx.NamedArgs{"stream": stream.ID, "before": before},
		"UPDATE issue SET has_fields = false, baseline_fit_id = NULL WHERE stream_id = @stream AND init < @before AND has_fields",
		dropSuperseded,
		"DELETE FROM live_block WHERE stream_id = @stream AND init < @before",
		"DELETE FROM withdrawn_block WHERE withdrawal_id IN (SELECT id FROM withdrawal WHERE stream_id = @stream AND init < @before)")
}
