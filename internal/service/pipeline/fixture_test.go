package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/datasets/simulate"
	"github.com/forecastd/forecastd/internal/format/ncwrite"
	"github.com/forecastd/forecastd/internal/format/tabular"
	"github.com/forecastd/forecastd/internal/numeric/linalg"
	"github.com/forecastd/forecastd/internal/service/config"
	"github.com/forecastd/forecastd/internal/service/pipeline"
	"github.com/forecastd/forecastd/internal/service/postgres/pgtest"
	"github.com/forecastd/forecastd/internal/service/results"
	"github.com/forecastd/forecastd/internal/service/store"
)

// TestMain sets OpenBLAS up as the command does, so that rounding does not depend on what else is running.
func TestMain(m *testing.M) {
	linalg.ConfigureProcess()
	m.Run()
}

// ocean is 220 weeks of days on 40 cells of open sea.
var ocean = simulate.Ocean{Samples: 7 * 220, Box: field.Box{South: -5, North: 5, West: 200, East: 216}, Resolution: 2}

// week returns the stamp of the ocean's week n.
func week(n int) time.Time { return ocean.Times()[7*n] }

// A site is an operator's folder of simulated files, with a database and a clock.
type site struct {
	*testing.T
	dir      string
	samples  []field.Sample
	settings string // the stream's keys beside source
	now      time.Time
	writes   int
	pipeline *pipeline.Pipeline
}

func newSite(t *testing.T) *site {
	t.Helper()
	db, err := store.Open(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	s := &site{T: t, dir: t.TempDir(), samples: slices.Collect(ocean.Fields()), now: week(219)}
	s.pipeline = &pipeline.Pipeline{Store: db, Now: func() time.Time { return s.now }}
	return s
}

// write puts weeks [from, to) in a file of the source.
func (s *site) write(from, to int) {
	s.Helper()
	s.writeFile(fmt.Sprintf("sst-%03d.nc", from), ocean.Grid(), s.samples[7*from:7*to])
}

func (s *site) writeFile(name string, grid *field.Grid, samples []field.Sample) {
	s.Helper()
	var (
		times  []time.Time
		values []float32
	)
	for _, sample := range samples {
		times, values = append(times, sample.Time), append(values, sample.Values[:grid.Cells()]...)
	}
	file := ncwrite.File{Dims: []ncwrite.Dim{{Name: "time", Len: len(times)}}}
	file.AddTimes("time", "time", times, nil)
	dims, _ := file.AddGrid(grid)
	file.Add("sst", append([]string{"time"}, dims...), values, ncwrite.Attrs{"units": "degC"})
	path := filepath.Join(s.dir, name)
	s.must(file.Write(path))
	s.writes++
	s.must(os.Chtimes(path, time.Time{}, time.Unix(int64(1e9+s.writes), 0)))
}

// warm adds to every sample of weeks [from, to).
func (s *site) warm(from, to int, degrees float32) {
	for _, sample := range s.samples[7*from : 7*to] {
		for i := range sample.Values {
			sample.Values[i] += degrees
		}
	}
}

func (s *site) stream() *config.Stream {
	s.Helper()
	text := "[streams.sea]\nsource = 'sst-*.nc'\nleads = 3\ntuner = 'none'\n" + s.settings
	c, err := config.Parse([]byte(text), filepath.Join(s.dir, "forecastd.toml"))
	s.must(err)
	return c.Streams["sea"]
}

func (s *site) run() pipeline.Summary {
	s.Helper()
	summary, err := s.pipeline.Run(s.Context(), s.stream())
	s.must(err)
	return summary
}

// backfill hindcasts from weeks first to last.
func (s *site) backfill(first, last int, refit config.Refit) pipeline.Summary {
	s.Helper()
	summary, err := s.pipeline.Backfill(s.Context(), s.stream(), pipeline.Backfill{From: week(first), To: week(last), Refit: refit})
	s.must(err)
	return summary
}

// query returns a query's rows as CSV, without the header.
func (s *site) query(sql string, args ...any) string {
	s.Helper()
	table, err := s.pipeline.Store.Query(s.Context(), fmt.Sprintf(sql, args...))
	s.must(err)
	var text strings.Builder
	s.must(table.Write(&text, tabular.CSV))
	_, rows, _ := strings.Cut(text.String(), "\n")
	return strings.TrimSpace(rows)
}

// lastColumn returns the numbers that end a query's rows, of which there must be some.
func (s *site) lastColumn(sql string, args ...any) (numbers []float64) {
	s.Helper()
	for row := range strings.SplitSeq(s.query(sql, args...), "\n") {
		number, err := strconv.ParseFloat(row[strings.LastIndexByte(row, ',')+1:], 64)
		s.must(err)
		numbers = append(numbers, number)
	}
	return numbers
}

func (s *site) expect(want, sql string, args ...any) {
	s.Helper()
	if got := s.query(sql, args...); got != want {
		s.Errorf("%s\ngot  %s\nwant %s", fmt.Sprintf(sql, args...), got, want)
	}
}

// digest identifies the rows of a relation, which must have some.
func (s *site) digest(relation string, args ...any) string {
	s.Helper()
	sum := s.query("SELECT md5(string_agg(r::text, '' ORDER BY r::text)) FROM (SELECT * FROM "+relation+") r", args...)
	if len(sum) != 32 {
		s.Fatalf("%s has no rows", relation)
	}
	return sum
}

// views identifies everything that users can read, apart from runs.
func (s *site) views() (digest string) {
	for _, view := range []string{"scores", "region_forecasts", "region_observations", "fits", "blend_weights"} {
		digest += s.digest(view)
	}
	return digest
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) refuses(err error, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "\n") {
			s.Errorf("got error %v, want one line with %q", err, phrase)
		}
	}
}

func day(n int) string { return "'" + week(n).Format(time.DateOnly) + "'" }

func (s *site) scoreboard(name string, q results.Query) *results.Scoreboard {
	s.Helper()
	stream, err := results.NewReader(s.pipeline.Store).Stream(s.Context(), name)
	s.must(err)
	board, err := stream.Scoreboard(s.Context(), q)
	s.must(err)
	return board
}

// forecast reads a forecast and the fields of its last lead.
func (s *site) forecast(choice results.Choice) (*results.Forecast, results.Fields, error) {
	f, err := results.NewReader(s.pipeline.Store).Forecast(s.Context(), "sea", choice)
	if err != nil {
		return nil, results.Fields{}, err
	}
	fields, err := f.Fields(s.Context(), f.Leads())
	return f, fields, err
}
