package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/service/config"
	"github.com/forecastd/forecastd/internal/service/store"
)

// A Backfill asks for a hindcast from each step stamped in a range.
type Backfill struct {
	From    time.Time    // by default where the stream's hindcasts begin, or else the last quarter of its history
	To      time.Time    // by default the newest step; if nothing else is set, the last before the hindcasts that cycles made
	Refit   config.Refit // by default the stream's
	Replace bool         // redo the hindcasts in the range
	// Work sees that every period is replayed: in this process by here, or in any
	// by [Pipeline.Replay]. By default they are all replayed here.
	Work func(ctx context.Context, periods []Period, here Replayer) error
}

// Backfill pulls a stream and makes the hindcasts that it lacks.
func (p *Pipeline) Backfill(ctx context.Context, stream *config.Stream, b Backfill) (Summary, error) {
	if b.Work == nil {
		b.Work = allHere
	}
	return p.attempt(ctx, stream, store.Backfill, func(a *attempt) error {
		var periods []Period
		err := p.Store.WithStreamLock(ctx, stream.Name, 0, func(ctx context.Context) (err error) {
			if err = a.pull(ctx); err == nil {
				periods, err = a.planBackfill(ctx, b)
			}
			return err
		})
		if err != nil {
			return err
		}
		// The stream is not locked meanwhile, so that a long backfill holds up no live forecast.
		if err := b.Work(ctx, periods, a.replayer()); err != nil {
			return err
		}
		return p.Store.WithStreamLock(ctx, stream.Name, 0, func(ctx context.Context) error { return a.finishBackfill(ctx, periods) })
	})
}

// planBackfill returns the periods that have inits to hindcast.
func (a *attempt) planBackfill(ctx context.Context, b Backfill) ([]Period, error) {
	snap := a.forecaster.snap
	span, err := b.span(snap, a.stream.Settings().StepsNeeded())
	if err != nil {
		return nil, err
	}
	plan := newPlan(snap, a.stream, store.Hindcast, span.From, cmp.Or(b.Refit, *a.stream.Refit))
	if err := plan.checkLength(); err != nil {
		return nil, err
	}
	first, last := snap.Axis.Stamp(span.From), snap.Axis.Stamp(span.To-1)
	if b.Replace {
		if err := snap.DeleteHindcasts(ctx, first, last); err != nil {
			return nil, err
		}
	}
	var inits []int
	for _, init := range snap.Observed(span) {
		lacking, err := lackingMethods(snap, init, plan.fitFor(init))
		if err != nil {
			return nil, err
		}
		if len(lacking) > 0 {
			inits = append(inits, init)
		}
	}
	if err := a.Store.MarkIssued(ctx, a.record, first, last, a.stream.Models[0]); err != nil || inits == nil {
		return nil, err
	}
	a.summary.Hindcasts = len(inits)
	return plan.periods(inits, a.forecaster.regions), nil
}

func (a *attempt) finishBackfill(ctx context.Context, periods []Period) error {
	snap := a.forecaster.snap
	if err := snap.Reload(ctx); err != nil {
		return err
	}
	err := a.update(ctx)
	for _, period := range periods {
		fit, _ := snap.FindFit(period.Fit.Matches)
		err = errors.Join(err, failedModels(fit))
	}
	return err
}

// span returns the steps stamped in the range. A fit needs that many steps to train on.
func (b Backfill) span(snap *store.Snapshot, need int) (field.Span, error) {
	axis := snap.Axis
	span := field.Span{To: axis.Len}
	if !b.To.IsZero() {
		span.To = min(span.To, axis.Index(b.To)+1)
	}
	switch earlier, found := firstHindcast(snap, store.Hindcast); {
	case !b.From.IsZero():
		span.From = axis.Index(b.From.Add(-time.Second)) + 1
	case found:
		span.From = axis.Index(snap.Fit(earlier.Fit).Start)
	default: // the last quarter, or less if that leaves a fit too few steps
		if observed := snap.Observed(span); observed != nil {
			span.From = max(span.To*3/4, observed[min(need*axis.Step.Stride(), len(observed)-1)])
		}
	}
	// What cycles caught up follows the live fits, so a plain repeat would always conflict with it.
	plain := b.From.IsZero() && b.To.IsZero() && b.Refit == 0 && !b.Replace
	if caughtUp, found := firstHindcast(snap, store.Live); plain && found && axis.Index(caughtUp.Init) > span.From {
		span.To = axis.Index(caughtUp.Init)
	}
	if span.Len() == 0 {
		return span, fmt.Errorf("no step is stamped from %s to %s (%s)",
			date(cmp.Or(b.From, axis.Stamp(span.From))), date(cmp.Or(b.To, snap.Newest())), storedRange(snap))
	}
	return span, nil
}

// firstHindcast returns the earliest hindcast that was made with a fit of the given kind.
func firstHindcast(snap *store.Snapshot, kind store.Mode) (store.Issue, bool) {
	for _, issue := range snap.Issues {
		if issue.Mode == store.Hindcast && snap.Fit(issue.Fit).Kind == kind {
			return issue, true
		}
	}
	return store.Issue{}, false
}
