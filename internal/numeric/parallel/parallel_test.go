package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestEachPieceIsDoneOnce(t *testing.T) {
	done, byWorker := make([]int, 1000), make([]int, Workers(1000))
	Each(len(done), func(worker, i int) {
		done[i]++
		byWorker[worker]++ // a race, if calls with one number overlapped
	})
	if slices.Min(done) != 1 || slices.Max(done) != 1 {
		t.Errorf("pieces were done from %d to %d times", slices.Min(done), slices.Max(done))
	}
}

func TestALimitOfOneKeepsTheOrder(t *testing.T) {
	var done []int
	err := ForAtMost(t.Context(), 1000, 1, func(_, i int) error {
		done = append(done, i)
		return nil
	})
	if err != nil || len(done) != 1000 || !slices.IsSorted(done) {
		t.Errorf("got %v after %v", err, done)
	}
}

func TestFirstErrorStopsTheRest(t *testing.T) {
	failure := errors.New("no")
	err := For(t.Context(), 1<<40, func(_, i int) error {
		if i == 10 {
			return failure
		}
		return nil
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := For(ctx, 5, func(int, int) error { return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling, got %v", err)
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "boom" {
			t.Errorf("recovered %v", cause)
		}
	}()
	Each(100, func(int, int) { panic("boom") })
}
