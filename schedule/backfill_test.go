package schedule

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/forecastd/forecastd/internal/service/pipeline"
)

func periods(names string) (all []pipeline.Period) {
	for name := range strings.SplitSeq(names, " ") {
		all = append(all, pipeline.Period{Stream: name})
	}
	return all
}

func TestBackfillDoesWhatItsHelperFailsAt(t *testing.T) {
	t.Parallel()
	r := newRig(t, "2027-01-01 12:00:00")
	r.start(scripted{rig: r, replay: func(_ context.Context, period pipeline.Period) error {
		if period.Stream == "hard" {
			return errors.New("out of memory")
		}
		return nil
	}}, "", Options{})

	var here []string
	var last [2]int
	b := Backfill{Store: r.store, Progress: func(done, total int) {
		r.await("the helper to try them all", func() bool { return r.count("river_job WHERE finalized_at IS NULL") == 0 })
		last = [2]int{done, total}
	}}
	r.check(b.Work(t.Context(), periods("easy hard easy easy"), pipeline.Replayer{Replay: func(_ context.Context, period pipeline.Period) error {
		here = append(here, period.Stream)
		return nil
	}}))
	if !slices.Equal(here, []string{"hard"}) || last != [2]int{4, 4} {
		t.Errorf("replayed %v here, with progress %v", here, last)
	}
}

func TestPeriodsSideBySideAreEachReplayedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, "2027-01-01 12:00:00")
	var progress []int
	b := Backfill{Store: r.store, Progress: func(done, _ int) { progress = append(progress, done) }}
	replays := make([]int, 5)
	r.check(b.Work(t.Context(), periods("0 1 2 3 4"), pipeline.Replayer{SideBySide: true, Replay: func(_ context.Context, period pipeline.Period) error {
		replays[period.Stream[0]-'0']++
		return nil
	}}))
	if !slices.Equal(replays, []int{1, 1, 1, 1, 1}) || !slices.Equal(progress, []int{0, 1, 2, 3, 4, 5}) {
		t.Errorf("the periods were replayed %v times, with progress %v", replays, progress)
	}
}

func TestOffersLapseWithTheirBackfill(t *testing.T) {
	t.Parallel()
	r := newRig(t, "2027-01-01 12:00:00")
	failure := errors.New("disk full")
	failing := pipeline.Replayer{Replay: func(context.Context, pipeline.Period) error { return failure }}
	err := Backfill{Store: r.store}.Work(t.Context(), periods("a b c"), failing)
	if n := r.count("river_job"); !errors.Is(err, failure) || n != 2 {
		t.Fatalf("got %v, with %d jobs left", err, n)
	}
	r.await("its lock to go", func() bool {
		return r.count("pg_locks l JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()") == 0
	})
	r.start(scripted{rig: r, replay: func(context.Context, pipeline.Period) error { return nil }}, "", Options{})
	r.awaitRows(2, "river_job WHERE state = 'cancelled'")
}
