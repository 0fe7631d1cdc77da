package pipeline

import (
	"context"
	"math"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/service/internal/chunk"
	"github.com/forecastd/forecastd/internal/service/store"
)

// commitMeans bounds the means that are held in memory. Only a stream of hundreds of series reaches it.
const commitMeans = 200_000

// observe stores the region means of the steps that lack them. Each step is measured with the mask and
// climatology of the fit in force at its date, so that it can be set beside a forecast's.
func (f forecaster) observe(ctx context.Context) error {
	inForce := fitsInForce(f.snap)
	if inForce == nil {
		return nil
	}
	stored, err := f.Store.CountObservations(ctx, f.regions)
	if err != nil {
		return err
	}
	axis := f.snap.Axis
	current := map[int]int{} // how many regions are up to date, by step
	for _, o := range stored {
		if step := axis.Index(o.Stamp); o.Checksum == f.snap.History.Checksum(step) && o.Fit == inForce[step] {
			current[step] += o.Regions
		}
	}
	due := slices.DeleteFunc(f.snap.Observed(field.Span{To: axis.Len}), func(step int) bool { return current[step] == len(f.regions) })
	for _, steps := range chunk.While(due, func(a, b int) bool { return inForce[a] == inForce[b] }) {
		if err := f.observeWith(ctx, f.snap.Fit(inForce[steps[0]]), steps); err != nil {
			return err
		}
	}
	return nil
}

// observeWith stores the means of those ascending steps at which a fit is in force. A backfill does so while it has the fit in memory.
func (f forecaster) observeWith(ctx context.Context, fit store.Fit, steps []int) error {
	inForce := fitsInForce(f.snap)
	steps = slices.DeleteFunc(slices.Clone(steps), func(step int) bool { return inForce == nil || inForce[step] != fit.ID })
	for some := range slices.Chunk(steps, max(1, commitMeans/len(f.regions))) {
		if err := f.saveMeans(ctx, fit, some); err != nil {
			return err
		}
	}
	return nil
}

// fitsInForce returns for each step the last fit that starts by it, or the first fit for steps before any.
func fitsInForce(snap *store.Snapshot) []int32 {
	fits := slices.DeleteFunc(slices.Clone(snap.Fits), snap.FitOutdated)
	if len(fits) == 0 {
		return nil
	}
	slices.SortStableFunc(fits, func(a, b store.Fit) int { return a.Start.Compare(b.Start) })
	inForce := make([]int32, snap.Axis.Len)
	for step := range inForce {
		for len(fits) > 1 && snap.Axis.Index(fits[1].Start) <= step {
			fits = fits[1:]
		}
		inForce[step] = fits[0].ID
	}
	return inForce
}

// saveMeans stores an observation for each region and each of the ascending steps, NaN where there is no value.
func (f forecaster) saveMeans(ctx context.Context, fit store.Fit, steps []int) error {
	models, err := f.snap.Models(ctx, fit)
	if err != nil {
		return err
	}
	found, err := models.Observe(ctx, f.snap.History, field.Span{From: steps[0], To: steps[len(steps)-1] + 1}, store.Areas(f.regions))
	if err != nil {
		return err
	}
	var means []store.Observation
	for _, step := range steps {
		for _, region := range f.regions {
			means = append(means, store.Observation{
				Region: region.ID, Stamp: f.snap.Axis.Stamp(step), Fit: fit.ID, Checksum: f.snap.History.Checksum(step),
				Value: math.NaN(), Anomaly: math.NaN(),
			})
		}
	}
	for _, o := range found {
		if i, wanted := slices.BinarySearch(steps, o.Step); wanted {
			mean := &means[i*len(f.regions)+o.Region]
			mean.Value = o.Value
			mean.Anomaly = o.Anomaly
		}
	}
	if err := f.observeSeries(ctx, steps, means); err != nil {
		return err
	}
	return f.snap.SaveObservations(ctx, means)
}

// observeSeries fills in the values of series that are too short for the fit to forecast. They have no anomaly.
func (f forecaster) observeSeries(ctx context.Context, steps []int, means []store.Observation) error {
	grid := f.snap.Layout.Grid
	if !grid.IsSeries() {
		return nil
	}
	cells := make([]int, len(f.regions))
	for k, region := range f.regions {
		cells[k] = slices.Index(grid.Names, region.Series)
	}
	for i, step := range steps {
		values, err := field.ReadField(ctx, f.snap.History, step)
		if err != nil {
			return err
		}
		for k, cell := range cells {
			if mean := &means[i*len(cells)+k]; cell >= 0 && math.IsNaN(mean.Value) {
				mean.Value = float64(values[cell])
			}
		}
	}
	return nil
}
