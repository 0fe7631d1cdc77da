// Package store keeps everything that lasts in PostgreSQL: steps, fits, forecasts, scores and runs.
//
// Each method that writes commits whole or not at all. Times are in UTC, and dates are midnights.
// A Store is safe for concurrent use, and several processes may share a database.
package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 10 * time.Second
	// spareConnections serve the page, the queue and writes while every processor reads steps.
	spareConnections = 8
)

// A Mode tells forecasts that were issued as the data arrived from those replayed afterwards.
type Mode string

// The modes.
const (
	Live     Mode = "live"
	Hindcast Mode = "hindcast"
)

// A Store is a connection pool to a migrated database.
type Store struct {
	pool *pgxpool.Pool
	// userConfig is the connection as the user gave it, without the private schema in its path.
	userConfig *pgx.ConnConfig
}

// Open connects to the database at url and brings its schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message quotes the URL, and cannot always find the password to hide it.
		return nil, errors.New("the database URL is not valid: expected postgres://USER@HOST:PORT/DATABASE")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// Compiling a query takes longer than any of ours runs.
	config.ConnConfig.RuntimeParams["jit"] = "off"
	s := &Store{userConfig: config.ConnConfig.Copy()}
	config.ConnConfig.RuntimeParams["search_path"] = "forecastd, public"
	config.MaxConns = max(config.MaxConns, int32(runtime.GOMAXPROCS(0))+spareConnections)

	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		codec := &pgtype.TimestamptzCodec{ScanLocation: time.UTC}
		conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: codec})
		registerReals(conn.TypeMap())
		return nil
	}

	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if err = s.pool.Ping(ctx); err != nil {
		err = unreachable(config.ConnConfig, err)
	} else {
		err = s.migrate(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// unreachable keeps the last of the causes that the driver lists, one for each address it tried.
func unreachable(config *pgx.ConnConfig, err error) error {
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = failed.Unwrap()
	}
	cause := err.Error()
	return fmt.Errorf("cannot connect to database %q at %s port %d: %s",
		config.Database, config.Host, config.Port, cause[strings.LastIndexByte(cause, '\n')+1:])
}

// Close waits for queries in progress and closes the connections.
func (s *Store) Close() { s.pool.Close() }

// Pool returns the connections, whose search path begins with the private schema.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Analyze refreshes the planner's statistics after a bulk load. A private server
// seldom runs for long enough to do so itself.
func (s *Store) Analyze(ctx context.Context) error {
	return s.transact(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SET LOCAL default_statistics_target = 10;
			ANALYZE (SKIP_LOCKED) stream, reference, region, step, fit, issue, scoring, observation,
				site, site_curves (reference_id, cell), site_set (group_id, mode, init, method, lead),
				outcome_set (region_id, mode, init, comparator_id, method, first_lead)`)
		return err
	})
}

func (s *Store) transact(ctx context.Context, do func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.pool, do)
}

// execute runs statements as one transaction.
func (s *Store) execute(ctx context.Context, args pgx.NamedArgs, statements ...string) error {
	return s.pool.SendBatch(ctx, batch(args, statements...)).Close()
}

func batch(args pgx.NamedArgs, statements ...string) *pgx.Batch {
	var b pgx.Batch
	for _, statement := range statements {
		b.Queue(statement, args)
	}
	return &b
}

// collect runs a query whose columns are the fields of T, in order.
func collect[T any](ctx context.Context, s *Store, query string, args ...any) ([]T, error) {
	rows, _ := s.pool.Query(ctx, query, args...) // CollectRows reports the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// isCode reports whether err is the server's, with the given SQLSTATE.
func isCode(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}
