package pipeline

import (
	"context"

	"github.com/forecastd/forecastd/internal/numeric/parallel"
)

// mostSideBySide bounds the periods in progress, and so a backfill's memory and connections on a large machine.
const mostSideBySide = 4

// A Replayer replays a backfill's periods in this process.
type Replayer struct {
	Replay     func(context.Context, Period) error
	SideBySide bool // calls of Replay may overlap
}

// replayer takes a field's periods one at a time, so that they share the steps in memory.
// A fit of series is too small to keep the processors busy, so several run side by side.
func (a *attempt) replayer() Replayer {
	if a.forecaster.snap.History.Frame().Grid.IsSeries() {
		return Replayer{Replay: a.Replay, SideBySide: true}
	}
	return Replayer{Replay: a.forecaster.replay}
}

// Each calls do for each of n periods, side by side if Replay allows that, and stops at the first error.
func (r Replayer) Each(ctx context.Context, n int, do func(i int) error) error {
	if r.SideBySide {
		return parallel.ForAtMost(ctx, n, mostSideBySide, func(_, i int) error { return do(i) })
	}
	for i := range n {
		if err := do(i); err != nil {
			return err
		}
	}
	return nil
}

func allHere(ctx context.Context, periods []Period, here Replayer) error {
	return here.Each(ctx, len(periods), func(i int) error { return here.Replay(ctx, periods[i]) })
}
