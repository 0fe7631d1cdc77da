package pipeline

import (
	"context"
	"reflect"

	"github.com/forecastd/forecastd/forecast"
	"github.com/forecastd/forecastd/internal/service/store"
)

// A sequence is the fits that fall at an origin and every so many steps after. Its anchors are trained in full:
// the first, and each whose record has outgrown the anchor before or is much longer than the last fit's.
// The others update the last anchor. Every fit of series is an anchor.
// Which is which depends only on the sequence and the steps, so the order in which fits are made changes nothing.

// rareGrowth makes an anchor of a fit that has so many times the steps of the one before. Such fits
// are few, or of a short record, so updates would save little time and lose the most.
const rareGrowth = 1.1

// joinSequence gives a fit the origin of any stored sequence that it continues, so that a split backfill equals a whole one.
func joinSequence(snap *store.Snapshot, fit store.Fit) store.Fit {
	earlier, found := snap.FindFit(func(f store.Fit) bool {
		distance := snap.Axis.Index(fit.Start) - snap.Axis.Index(f.Origin)
		return f.Kind == fit.Kind && f.Refit == fit.Refit && distance >= 0 && distance%fit.Refit == 0 && reflect.DeepEqual(f.Settings, fit.Settings)
	})
	if found {
		fit.Origin = earlier.Origin
	}
	return fit
}

// anchorOf describes the anchor that a fit updates, or the fit itself if it is one.
func anchorOf(snap *store.Snapshot, fit store.Fit) store.Fit {
	if !forecast.Updatable(snap.History.Frame().Grid) {
		return fit
	}
	anchor := fit
	var trained, previous int // the steps of the last anchor, and of the fit before
	for start := snap.Axis.Index(fit.Origin); fit.Refit > 0 && start <= snap.Axis.Index(fit.Start); start += fit.Refit {
		steps := trainingSteps(snap, start)
		if steps >= stepsNeeded(fit) && (forecast.Outgrown(trained, steps) || float64(steps) >= rareGrowth*float64(previous)) {
			anchor.Start = snap.Axis.Stamp(start)
			trained = steps
		}
		previous = steps
	}
	if stored, found := snap.FindFit(anchor.Matches); found {
		return stored
	}
	anchor.ID = 0
	return anchor
}

// train returns the content of a fit: trained in full if it is an anchor, and else updated from its anchor.
func (f forecaster) train(ctx context.Context, fit store.Fit, settings forecast.Settings) (*forecast.Fit, error) {
	anchor := anchorOf(f.snap, fit)
	if anchor.Start.Equal(fit.Start) {
		return forecast.Train(ctx, f.snap.History, f.snap.Axis.Index(fit.Start), settings)
	}
	if anchor.ID == 0 || f.snap.FitOutdated(anchor) {
		// Locks are taken from later fits to earlier ones only, so two processes cannot wait for each other.
		err := f.withFitLock(ctx, anchor, func(ctx context.Context) (err error) {
			anchor, err = f.ensureFit(ctx, anchor)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	models, err := f.snap.Anchor(ctx, anchor)
	if err != nil {
		return nil, err
	}
	return models.Update(ctx, f.snap.History, f.snap.Axis.Index(fit.Start), settings)
}
