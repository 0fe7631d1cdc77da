package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/forecastd/forecastd/forecast"
)

// partBytes is the most of a fit that one row holds, so that neither we nor the server need the whole in one message.
const partBytes = 4 << 20

// writeParts stores the content of a fit. A large matrix has parts to itself, so one that another fit has too is in equal pieces.
func writeParts(ctx context.Context, tx pgx.Tx, fit int32, content *forecast.Fit) error {
	parts := bufio.NewWriterSize(&partWriter{ctx: ctx, tx: tx, fit: fit}, partBytes)
	if _, err := content.WriteTo(parts); err != nil {
		return err
	}
	return parts.Flush()
}

func (s *Store) readParts(ctx context.Context, fit int32) (*forecast.Fit, error) {
	// The subquery keeps the bytes out of the sort. The reader reports the error.
	rows, _ := s.pool.Query(ctx, "SELECT (SELECT bytes FROM fit_piece WHERE id = piece_id) FROM fit_part WHERE fit_id = $1 ORDER BY part", fit)
	defer rows.Close()
	return forecast.ReadFit(&partReader{rows: rows})
}

// A partWriter stores what is written to it as consecutive rows of fit_part.
type partWriter struct {
	ctx       context.Context
	tx        pgx.Tx
	fit, next int32
}

func (w *partWriter) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, partBytes) {
		if err := w.add(piece); err != nil {
			return 0, err
		}
		w.next++
	}
	return len(p), nil
}

// add sends the bytes of a piece only if no equal one is stored.
func (w *partWriter) add(piece []byte) error {
	checksum := int64(xxhash.Sum64(piece))
	shared, err := w.tx.Exec(w.ctx, "INSERT INTO fit_part SELECT $1, $2, id FROM fit_piece WHERE checksum = $3 LIMIT 1 FOR KEY SHARE", w.fit, w.next, checksum)
	if err != nil || shared.RowsAffected() > 0 {
		return err
	}
	_, err = w.tx.Exec(w.ctx, `
		WITH piece AS (INSERT INTO fit_piece (checksum, bytes) VALUES ($3, $4) RETURNING id)
		INSERT INTO fit_part SELECT $1, $2, id FROM piece`, w.fit, w.next, checksum, piece)
	return err
}

// A partReader reads such rows as one stream.
type partReader struct {
	rows pgx.Rows
	part bytes.Reader
}

func (r *partReader) Read(p []byte) (int, error) {
	for r.part.Len() == 0 {
		if !r.rows.Next() {
			return 0, cmp.Or(r.rows.Err(), io.EOF)
		}
		var part pgtype.DriverBytes
		if err := r.rows.Scan(&part); err != nil {
			return 0, err
		}
		r.part.Reset(part)
	}
	return r.part.Read(p)
}
