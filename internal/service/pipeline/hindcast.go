package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast"
	"github.com/forecastd/forecastd/internal/service/store"
)

// commitInits bounds the inits whose outcomes are held in memory, and lost to a kill.
func (f forecaster) commitInits() int {
	const (
		mostInits       = 1024
		mostRegionInits = 32_000    // about 250 MB at eight leads; only a stream of many series reaches it
		mostSiteInits   = 2_000_000 // about 130 MB at eight leads
	)
	return max(1, min(mostInits, mostRegionInits/max(1, len(f.regions)), mostSiteInits/max(1, f.siteCells())))
}

// Replay makes the hindcasts that a period lacks.
func (p *Pipeline) Replay(ctx context.Context, period Period) error {
	stream, err := p.Store.Stream(ctx, period.Stream)
	if err != nil {
		return err
	}
	snap, err := p.Store.Snapshot(ctx, stream)
	if err != nil {
		return err
	}
	sites, err := p.Store.SiteGroups(ctx, stream)
	if err != nil {
		return err
	}
	return forecaster{Pipeline: p, snap: snap, regions: period.Regions, sites: sites}.replay(ctx, period)
}

// withFitLock runs do while no other process works on a fit or its hindcasts, having read what any has stored.
func (f forecaster) withFitLock(ctx context.Context, fit store.Fit, do func(context.Context) error) error {
	return f.Store.WithLock(ctx, fmt.Sprintf("fit %d %s", f.snap.ID, date(fit.Start)), func(ctx context.Context) error {
		if err := f.snap.Reload(ctx); err != nil {
			return err
		}
		return do(ctx)
	})
}

func (f forecaster) replay(ctx context.Context, period Period) error {
	return f.withFitLock(ctx, period.Fit, func(ctx context.Context) error {
		span := field.Span{From: f.snap.Axis.Index(period.First), To: f.snap.Axis.Index(period.Last) + 1}
		for inits := range slices.Chunk(f.snap.Observed(span), f.commitInits()) {
			if err := f.hindcast(ctx, period.Fit, inits); err != nil {
				return err
			}
		}
		return nil
	})
}

// hindcast stores, for each of the ascending inits, the methods of a fit that it lacks.
func (f forecaster) hindcast(ctx context.Context, wanted store.Fit, inits []int) error {
	fit, err := f.ensureFit(ctx, wanted)
	if err != nil {
		return err
	}
	var issues []store.Issue
	for _, init := range inits {
		lacking, err := lackingMethods(f.snap, init, fit)
		if err != nil {
			return err
		}
		if len(lacking) > 0 {
			issues = append(issues, f.newIssue(store.Hindcast, fit, init, lacking))
		}
	}
	if issues == nil {
		return nil
	}
	results, err := f.hindcastResults(ctx, issues, "hindcasting")
	if err != nil {
		return err
	}
	if err := f.snap.SaveIssues(ctx, issues, results, nil); err != nil {
		return err
	}
	return f.observeWith(ctx, fit, inits)
}

// hindcastResults computes all that is stored of some hindcasts, which share a fit and are in order of init.
func (f forecaster) hindcastResults(ctx context.Context, issues []store.Issue, task string) (*store.Results, error) {
	sites := f.snap.NewSiteSets(f.sites, issues)
	outcomes, err := f.outcomes(ctx, issues, task, nil, sites)
	results := scorer{forecaster: f}.results(issues, outcomes)
	results.Sites = sites
	return results, err
}

// outcomes computes those of some hindcasts, which share a fit and are in order of init.
// If there is a comparator, they are scored only where it has values. If there are sites, it fills them in the same pass.
func (f forecaster) outcomes(ctx context.Context, issues []store.Issue, task string, within *comparator, sites *store.SiteSets) ([]forecast.Outcome, error) {
	axis := f.snap.Axis
	span := field.Span{From: axis.Index(issues[0].Init), To: axis.Index(issues[len(issues)-1].Init) + 1}
	models, request, err := f.load(ctx, f.snap.Fit(issues[0].Fit), f.regions, span)
	if err != nil {
		return nil, err
	}
	if within != nil {
		within.values.confine(&request, models.Leads())
	}
	if sites != nil {
		sites.Gather(models, &request)
	}
	request.Progress = f.progress(task + " from " + date(issues[0].Init))
	outcomes, err := models.Hindcast(ctx, f.snap.History, span, request)

	methods := map[int][]string{} // by init
	for _, issue := range issues {
		methods[axis.Index(issue.Init)] = issue.Methods
	}
	return slices.DeleteFunc(outcomes, func(o forecast.Outcome) bool { return !slices.Contains(methods[o.Init], o.Method) }), err
}
