package schedule

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/forecastd/forecastd/internal/service/pipeline"
	"github.com/forecastd/forecastd/internal/service/store"
)

// A Backfill shares the periods of a backfill with any daemons on the database.
type Backfill struct {
	Store    *store.Store
	Progress func(done, total int) // in periods; may be nil
}

// Work returns once every period has been replayed, here or by a daemon. It fits [pipeline.Backfill].
//
// A replay waits for any other process that is working its period, and does nothing if that one
// finished. So a helper's death or failure costs no delay: the period is simply replayed here.
// Offers that are left when Work fails are cancelled by the first daemon to see them.
func (b Backfill) Work(ctx context.Context, periods []pipeline.Period, here pipeline.Replayer) error {
	switch len(periods) {
	case 0:
		return nil
	case 1:
		return here.Replay(ctx, periods[0])
	}
	client, err := river.NewClient(riverpgxv5.New(b.Store.Pool()), &river.Config{Schema: store.Schema})
	if err != nil {
		return err
	}
	lock := "offer " + rand.Text()
	return b.Store.WithLock(ctx, lock, func(ctx context.Context) error {
		// The latest periods train on the most steps. Taking them first leaves short ones to even out the end.
		var offers []river.InsertManyParams
		for _, period := range slices.Backward(periods) {
			offers = append(offers, river.InsertManyParams{Args: replayJob{Period: period, Lock: lock}})
		}
		jobs, err := client.InsertMany(ctx, offers)
		if err != nil {
			return err
		}
		oneDone := b.counter(len(periods))
		replay := func(i int) error {
			err := here.Replay(ctx, offers[i].Args.(replayJob).Period)
			if err == nil {
				oneDone()
			}
			return err
		}
		taken := make([]bool, len(jobs)) // by helpers that are still at work
		err = here.Each(ctx, len(jobs), func(i int) error {
			// Deleting a job claims it, unless a helper is at work on it.
			switch job, err := client.JobDelete(ctx, jobs[i].Job.ID); {
			case errors.Is(err, rivertype.ErrJobRunning):
				taken[i] = true
			case err != nil && !errors.Is(err, rivertype.ErrNotFound):
				return err
			case err != nil || job.State != rivertype.JobStateCompleted:
				return replay(i)
			default:
				oneDone()
			}
			return nil
		})
		if err != nil {
			return err
		}
		return here.Each(ctx, len(jobs), func(i int) error {
			if !taken[i] {
				return nil
			}
			return replay(i)
		})
	})
}

// counter reports that none of some periods is done, and returns what counts one more.
func (b Backfill) counter(total int) (oneDone func()) {
	if b.Progress == nil {
		return func() {}
	}
	var (
		mu   sync.Mutex
		done int
	)
	b.Progress(done, total)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		b.Progress(done, total)
	}
}
