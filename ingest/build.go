package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/forecastd/forecastd/ingest/internal/decode"
	"github.com/forecastd/forecastd/ingest/internal/screen"
)

// A builder reads the samples of periods in time order, screens them, and saves their steps.
type builder struct {
	pool    *decode.Pool
	files   *catalog
	steps   *stepStore
	planner *planner
	opt     *Options

	anyRead, anyPassed bool     // some sample had a value, and some such sample passed
	blocked            []sample // of revisions that lack some of their steps' samples

	// Of one call to build:
	reader   *sampleReader
	screener *screen.Screener
	averager *averager
	dropped  bool // a sample has proved blank, or its file has failed
}

// build makes the steps of periods. It reports whether it dropped samples from the timeline, which then needs planning again.
func (b *builder) build(ctx context.Context, periods []*period) (replan bool, err error) {
	if len(periods) == 0 {
		return false, nil
	}
	layout := b.steps.layout
	samples := toRead(periods)
	b.dropped = false
	b.averager = newAverager(layout.Grid)
	b.reader = readSamples(ctx, b.pool, &b.files.spool, samples, layout.Grid.Cells())
	defer b.reader.close()
	defer func() { err = errors.Join(err, b.steps.wait()) }()

	quantities, err := b.quantities(ctx, samples[0].file)
	if err != nil {
		return false, err
	}
	if !b.files.unscreened {
		if err := checkUnscreenedSteps(ctx, b.steps, quantities); err != nil {
			return false, err
		}
	}
	b.screener = screen.New(layout.Grid, layout.Step, quantities, b.steps)
	progress := b.opt.startTask("averaging steps", len(periods))
	for _, p := range periods {
		if err := b.buildPeriod(ctx, p); err != nil {
			return false, err
		}
		progress.add(1)
	}
	return b.dropped, b.steps.flush(ctx)
}

func (b *builder) buildPeriod(ctx context.Context, p *period) error {
	if err := b.screener.Begin(ctx, p.stamp); err != nil {
		return err
	}
	d := &draft{period: p}
	for _, s := range p.samples {
		if err := b.addSample(ctx, d, s); err != nil {
			return err
		}
	}
	d.step = b.averager.finish()
	d.step.Stamp = p.stamp
	if d.isComplete() && !d.accepted {
		d.holdAll(b.screener.JudgeStep(d.step.Mean))
	}
	if err := b.keepStoredSeries(ctx, d); err != nil {
		return err
	}
	note := d.note(b.screener.Trace())
	b.planner.read[p.start] = note.Sources
	err := b.store(ctx, d, note)
	for _, r := range d.readings {
		r.setFindings(r.found)
	}
	return err
}

// addSample reads and screens a sample, and adds it to the mean if it passes.
func (b *builder) addSample(ctx context.Context, d *draft, s sample) (err error) {
	var duplicate []float32
	if s.duplicate != nil {
		if duplicate, err = b.next(ctx, *s.duplicate); err != nil {
			return err
		}
		duplicate = slices.Clone(duplicate)
	}
	values, err := b.next(ctx, s)
	if values == nil {
		return err
	}
	s.supplement(values, duplicate)
	r := reading{sample: s, digest: digestOf(values)}
	difference := compareDuplicate(s, values, duplicate)

	var verdict screen.Verdict
	screened := screen.Sample{Time: s.time, Values: values, Digest: r.digest}
	switch decision := b.files.decisionOn(s, r.digest); {
	case decision != nil && decision.Forget:
		verdict = screen.Verdict{Held: true, Reason: reasonForgotten, Detail: "it was forgotten on request"}
	case decision != nil || b.files.unscreened:
		b.screener.Accept(screened)
		d.accepted = true
	default:
		verdict = b.screener.Judge(screened)
	}
	r.found = append(findingsOf(verdict, r.digest), difference...)
	r.held = verdict.Held
	d.readings = append(d.readings, r)
	if !r.held {
		b.averager.add(s.at(), values)
		b.anyPassed = true
	}
	return nil
}

// next returns the reader's next values, which are those of s, or nil if they cannot be used.
func (b *builder) next(ctx context.Context, s sample) ([]float32, error) {
	values, err := b.reader.next(ctx, s)
	if usable, err := b.check(s, values, err); !usable {
		b.dropped = true
		return nil, err
	}
	return values, nil
}

// check takes a sample out of the timeline if it is blank or its file has failed, and otherwise reports it usable.
func (b *builder) check(s sample, values []float32, readErr error) (usable bool, err error) {
	switch {
	case fatal(readErr) != nil:
		return false, readErr
	case s.isGone():
	case readErr != nil:
		b.files.reject(s.file, readErr)
	case isBlank(values):
		s.markBlank()
	default:
		b.anyRead = true
		return true, nil
	}
	return false, nil
}

// explainEmpty returns why an archive stays empty, if the cause is in the values.
func (b *builder) explainEmpty() error {
	if findings := b.files.timeline().findings(nil); b.anyRead && !b.anyPassed && len(findings) > 0 {
		return fmt.Errorf("every sample is held, starting with %v; "+
			"if the files have their units wrong, give the right ones, as in units = %q; if they do not declare their flags, set missing_value",
			findings[0], decode.Celsius)
	}
	layout := b.steps.layout
	for _, f := range b.files.byKey {
		if len(f.note.Blank) > 0 && !b.anyRead {
			return fmt.Errorf("%s: every value of %s on the stream's grid, %v, is missing", f.name, layout.Variable, layout.Grid)
		}
	}
	return nil
}
