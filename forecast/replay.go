package forecast

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/bounds"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/spread"
	"github.com/forecastd/forecastd/forecast/tile"
	"github.com/forecastd/forecastd/verify"
)

// A replay makes every method's forecasts from a run of inits, and scores them.
type replay struct {
	fit     *Fit
	phase   *field.Phase // on whose axis the run counts
	run     *engine.Run
	request Request
	methods []string // those that are wanted
	repeats []bool   // by method: it makes the forecasts of the one before, so they are computed and scored once
	shapes  verify.Shapes
	limiter *bounds.Limiter

	means, spreads                         []engine.Output // by method; a spread may be nil
	climatology, truth, weights, threshold engine.Output   // the threshold may be nil
}

// newReplay takes inits on the axis of the phase. Its outcomes and blocks have them on that of the whole history.
func (f *Fit) newReplay(ctx context.Context, phase *field.Phase, inits field.Span, request Request) (*replay, error) {
	if request.Observed != nil {
		request.Observed = field.PhaseOf(request.Observed, phase.Position(0))
	}
	leads := f.Leads()
	warmUp := f32.Padded(engine.Recall + leads)
	if request.Within != nil {
		request.Within = everyLead(request.Within, leads)
	}
	steps := field.Span{From: inits.From - max(engine.Recall+leads+engine.Memory, engine.Reach), To: inits.To + leads}
	before, samples := warmUp-engine.Recall-leads, f.layout.Samples
	if request.onlyLeads != nil {
		steps.From = inits.From
		warmUp, before, samples = 0, 0, 0
	}
	reader, err := f.layout.Reader(phase, phase.Frame(), tile.Options{
		Steps:   steps,
		Before:  before,
		After:   f32.BlockSteps,
		Samples: samples,
		Truth:   request.Observed,
		Outside: outsideByName(request.Outside, leads),
		Within:  request.Within,
		Memory:  historyBytes,
	})
	if err != nil {
		return nil, err
	}
	series, err := f.reduce(ctx, request.Predictors, reader)
	if err != nil {
		return nil, err
	}
	run := engine.NewRun(&engine.Inputs{Reader: reader, Climate: f.climate, Predictors: series}, inits, warmUp)
	rescaled := func(output engine.Output) engine.Output { return run.Rescaled(output, f.layout.Scales) }
	p := &replay{
		fit: f, phase: phase, run: run, request: request,
		shapes:      f.Shapes(),
		limiter:     f.bounds.Limiter(run, &f.layout),
		climatology: rescaled(run.Curves(f.climate.Curves, f32.Matrix{})),
		truth:       rescaled(run.Truth()),
		weights:     run.Verified(reader.Mesh.Area),
	}
	if len(request.Regions) > 0 {
		p.threshold = f.heatwaveThresholds(run, request.Reference)
	}
	wanted := f.wanted(request)
	for i, m := range wanted {
		p.methods = append(p.methods, m.name)
		p.repeats = append(p.repeats, i > 0 && m.repeats(wanted[i-1], leads))
		outputs, err := run.Start(ctx, m.mean, m.spread)
		if err != nil {
			return nil, err
		}
		p.means = append(p.means, rescaled(outputs[0]))
		p.spreads = append(p.spreads, rescaled(outputs[1]))
	}
	return p, nil
}

// wanted returns the methods that a request asks for.
func (f *Fit) wanted(r Request) []method {
	return slices.DeleteFunc(slices.Clone(f.methods), func(m method) bool { return r.Methods != nil && !slices.Contains(r.Methods, m.name) })
}

// score returns the outcomes.
func (p *replay) score(ctx context.Context) ([]Outcome, error) {
	run, mesh := p.run, p.run.Reader.Mesh
	regions := newRegionMap(mesh, p.request.Regions)
	scorers := tile.PerLane(run.Reader, func() *scorer { return newScorer(regions, run.Columns, run.Inits, run.Leads(), len(p.means)) })
	regionErrors, err := p.fit.errors.Regions(ctx, run, regions.cells, p.fit.layout.Scales)
	if err != nil {
		return nil, err
	}
	events := p.eventScorers(regions)
	var done atomic.Int64
	err = run.Each(ctx, func(t *tile.Tile) error {
		p.scoreTile(scorers[t.Lane], regionErrors, t, func(b *Block) {
			if events != nil && b.Method == p.methods[0] {
				events[t.Lane].add(b)
			}
			if p.request.Visit != nil {
				p.show(*b)
			}
		})
		if count := done.Add(int64(t.Cells.Len())); t.Lane == 0 {
			p.report(int(count))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	p.report(mesh.Cells())

	factors := regionErrors.Factors()
	shapes := make([]verify.Shape, len(regions.cells))
	for region := range shapes {
		shapes[region] = regions.shape(region, p.shapes)
	}
	outcomes := merged(scorers).outcomes(p.methods, p.fit.layout.Unit)
	if events != nil {
		attachEvents(outcomes, p.methods[0], events)
	}
	for i := range outcomes {
		o := &outcomes[i]
		o.Shape = shapes[o.Region]
		o.Spread *= float64(factors[o.Region].Row(o.Lead - 1)[o.Init-run.Inits.From])
		o.limit()
		o.Init = p.phase.Position(o.Init)
	}
	if r := p.request.Reference; r != nil {
		clearUndefinedBrier(outcomes, r, regions, r.Season(run.Reader.Frame.Axis, run.Inits.From+1))
	}
	return outcomes, nil
}

// eventScorers returns one for each lane, or nil if the outcomes are to have no reliability tables.
func (p *replay) eventScorers(regions *regionMap) []*eventScorer {
	r, frame := p.request, p.run.Reader.Frame
	if r.Reference == nil || r.Observed != nil || r.Within != nil || len(p.methods) == 0 || p.spreads[0] == nil {
		return nil
	}
	sample := sampleRegions(regions, r.Regions)
	seasons := seasonsOf(r.Reference, frame.Axis, field.Span{From: p.run.Inits.From + 1, To: p.run.Inits.To + p.run.Leads()})
	return tile.PerLane(p.run.Reader, func() *eventScorer { return newEventScorer(r.Reference, frame.Grid, sample, p.run.Inits, seasons) })
}

func (p *replay) scoreTile(s *scorer, regionErrors *spread.Regions, t *tile.Tile, visit func(*Block)) {
	limits := p.limiter.Start(t)
	b := block{cells: t.Cells, shapes: limits.Shapes, firstInit: p.run.Columns.From, known: p.run.Known(t)}
	shown := &Block{Cells: p.fit.layout.Mask[t.Cells.From:t.Cells.To], Inits: p.run.Inits, unit: p.fit.layout.Unit, gridShapes: p.shapes}
	s.startTile(b)
	for lead := 1; lead <= p.run.Leads(); lead++ {
		if p.request.onlyLeads != nil && !slices.Contains(p.request.onlyLeads, lead) {
			continue
		}
		b.climatology = p.climatology(t, lead)
		b.observed = p.truth(t, lead)
		b.weight = p.weights(t, lead)
		b.threshold = optional(p.threshold, t, lead)
		s.startLead(b, lead)
		regionErrors.Add(t, lead, limits)
		for method := range p.means {
			if p.repeats[method] {
				s.repeat(method)
			} else {
				b.mean = p.means[method](t, lead)
				b.spread = optional(p.spreads[method], t, lead)
				if !IsBaseline(p.methods[method]) {
					b.mean, b.spread = limits.Limit(lead, b.climatology, b.mean, b.spread)
				}
				s.add(b, lead, method)
			}
			shown.Method = p.methods[method]
			shown.Lead = lead
			shown.block = b
			visit(shown)
		}
	}
}

// show visits a block. The inits of one phase among several are not consecutive, so each is then a block of its own.
func (p *replay) show(b Block) {
	if p.phase.IsWhole() {
		p.request.Visit(&b)
		return
	}
	for init := range p.run.Inits.All() {
		position := p.phase.Position(init)
		b.Inits = field.Span{From: position, To: position + 1}
		b.firstInit = position - (init - p.run.Columns.From)
		p.request.Visit(&b)
	}
}

// optional returns the block of an output, or an empty one if there is no output.
func optional(output engine.Output, t *tile.Tile, lead int) f32.Matrix {
	if output == nil {
		return f32.Matrix{}
	}
	return output(t, lead)
}

func (p *replay) report(cells int) {
	if p.request.Progress != nil {
		p.request.Progress(cells, len(p.fit.layout.Mask))
	}
}
