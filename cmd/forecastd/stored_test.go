package main

import (
	"flag"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/forecastd/forecastd/internal/service/postgres"
	"github.com/forecastd/forecastd/internal/service/postgres/pgtest"
)

var writeStored = flag.String("write-stored", "", "add a dump of this name to testdata/stored, when a stored format changes")

const storedPond = pond + `models = ["blend", "kernel", "paper"]
sites = [{name = "buoy", lat = 0, lon = 210}]
events.warm = {anomaly_above = 0.2}
`

// Each dump holds a simulated pond as an earlier release stored it, and is never rewritten.
func TestEarlierReleasesDatabasesOpen(t *testing.T) {
	if *writeStored != "" {
		s := newSite(t, pgtest.URL(t), storedPond)
		s.grow(70)
		s.succeed("backfill", "pond", "--from", week(64), "--refit", "never")
		s.succeed("run")
		s.grow(71)
		s.succeed("run")
		s.succeed("sql", "UPDATE forecastd.source_file SET key = '/srv/pond.nc'")
		s.dump(s.database, filepath.Join("testdata/stored", *writeStored+".dump"))
	}
	dumps, _ := filepath.Glob("testdata/stored/*.dump")
	if len(dumps) == 0 {
		t.Fatal("there are no dumps")
	}
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			// A new region of every cell is scored from the stored steps, fits and live fields alone.
			s := newSite(t, pgtest.URL(t), storedPond+`regions = [{name = "again", south = -90, north = 90, west = 0, east = 360}]`)
			s.restore(dump)
			derived := `SELECT (SELECT md5(string_agg(bytes, '' ORDER BY fit_id, part)) FROM forecastd.fit_part JOIN forecastd.fit_piece ON id = piece_id WHERE fit_id <= 4),
				(SELECT string_agg(issued_at::text, '' ORDER BY mode, init) FROM forecastd.issue WHERE init < '` + week(71) + `')`
			before := s.succeed("sql", derived)
			if s.count("mode_variances") == 0 {
				s.refuse("earlier release, which kept no explanation", "explain", "pond")
			}
			s.grow(72)
			s.succeed("run")
			if s.succeed("sql", derived) != before || s.count("withdrawals") > 0 {
				t.Error("fits or forecasts were made again, though their steps are the same")
			}
			stored, agreeing := s.count("scores WHERE region = 'all'"), s.count(`scores a JOIN scores b USING (mode, method, init, lead)
				WHERE a.region = 'all' AND b.region = 'again' AND abs(a.rmse - b.rmse) < 1e-3 AND coalesce(abs(a.crps - b.crps), 0) < 1e-3`)
			if want := 8 * (6*2 + 3); stored != want || agreeing != want {
				t.Errorf("%d scores, of which %d can be computed again; want %d", stored, agreeing, want)
			}
			if s.count("forecast_at('pond', 0, 210) WHERE init = '"+week(71)+"'") != 2 {
				t.Error("no next forecast")
			}
			s.wantCount(2*(6+3), "site_events WHERE event = 'warm'")
		})
	}
}

func (s *site) dump(url, path string) { s.postgres("pg_dump", "--format=custom", "--file", path, url) }

func (s *site) restore(path string) {
	s.postgres("pg_restore", "--no-owner", "--single-transaction", "--dbname", s.database, path)
}

func (s *site) postgres(name string, args ...string) {
	s.Helper()
	program, err := postgres.Program(name)
	s.check(err)
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		s.Fatalf("%s: %v: %s", name, err, out)
	}
}
