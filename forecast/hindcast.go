package forecast

import (
	"context"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/reference"
	"github.com/forecastd/forecastd/verify"
)

// replayInits is the most inits that are replayed in one pass. It bounds the memory for their sums.
const replayInits = 768

// A Request says what to report of some forecasts.
type Request struct {
	Regions []field.Region
	// Reference, if not nil, defines the events that are scored. No forecast depends on it.
	Reference *reference.Reference
	// Predictors and Outside are those that the fit was trained with, as they now stand. One
	// that is left out counts as missing. A predictor keeps the latency that it was trained with.
	Predictors []Predictor
	Outside    []Outside
	// Observed, if not nil, is scored against in place of the history. It has the same frame.
	Observed field.History
	// Within, if not nil, confines the scores to where another system has a forecast. It is as [Outside.Leads].
	Within []field.History

	// Methods, if not nil, names the only methods that are wanted. That saves the time of the others.
	Methods []string
	// Visit, if not nil, is shown every forecast, a block at a time. The block lasts only for the call.
	// Calls for different cells overlap, and all the leads of some cells come from one goroutine, in order.
	// Rolling weeks are shown a weekday at a time.
	Visit    func(*Block)
	Progress func(done, total int) // may be nil; calls do not overlap

	onlyLeads []int // if not nil, the only ones that are made. The methods must then be baselines, and there are no regions.
}

// An Outcome is one method's forecast for one region, init and lead.
type Outcome struct {
	Method string
	Region int // index into the request's
	Init   int // position on the history's axis
	Lead   int // from 1
	// Value, Anomaly and Spread are those of the region's mean. The anomaly is from the climatology
	// baseline, and cells that are missing count as having the others'. Spread is NaN for a method without one.
	Value, Anomaly, Spread float64
	Shape                  verify.Shape // of the distribution of that mean
	Sums                   verify.Sums  // its Weight is zero until the step is observed
	// Events holds a table for each of the reference's. Only the first method has them, if it has
	// a spread, and only in a region that is a box. They leave out what is confined to another system's cells.
	Events []verify.Reliability
}

// Distribution returns that of the region's mean.
func (o Outcome) Distribution() verify.Distribution { return o.Shape.Distribution(o.Value, o.Spread) }

// limit keeps a model's outcome within its shape, which rounding or a cell that is missing may have taken it out of.
func (o *Outcome) limit() {
	if !IsBaseline(o.Method) {
		value, spread := o.Shape.Limit(o.Value, o.Spread)
		o.Anomaly += value - o.Value
		o.Value = value
		o.Spread = spread
	}
}

// Hindcast forecasts from every observed step of inits, and scores what h has
// verified. Outcomes are ordered by init, lead, method and region. They omit
// regions with no cell, and do not depend on how a period is split into calls.
func (f *Fit) Hindcast(ctx context.Context, h field.History, inits field.Span, r Request) ([]Outcome, error) {
	passes := splitIntoPasses(h, inits)
	var outcomes []Outcome
	for i, pass := range passes {
		request := r
		if r.Progress != nil {
			request.Progress = func(done, total int) { r.Progress(i*total+done, len(passes)*total) }
		}
		p, err := f.newReplay(ctx, pass.phase, pass.inits, request)
		if err != nil {
			return nil, err
		}
		more, err := p.score(ctx)
		if err != nil {
			return nil, err
		}
		if i == 0 { // which is mostly the only one, and need not be copied
			outcomes = more
		} else {
			outcomes = append(outcomes, more...)
		}
	}
	if h.Frame().Axis.Step.Stride() > 1 { // the phases interleave
		slices.SortStableFunc(outcomes, func(a, b Outcome) int { return a.Init - b.Init })
	}
	return outcomes, nil
}

// A pass is some inits of one phase of a history, which are replayed together.
type pass struct {
	phase *field.Phase
	inits field.Span // on the phase's axis
}

func splitIntoPasses(h field.History, inits field.Span) (passes []pass) {
	for _, phase := range field.Phases(h) {
		own := phase.Span(inits).Intersect(field.Span{To: phase.Frame().Axis.Len})
		if own.Len() == 0 {
			continue
		}
		count := (own.Len() + replayInits - 1) / replayInits
		for _, part := range own.Split((own.Len() + count - 1) / count) {
			passes = append(passes, pass{phase, part})
		}
	}
	return passes
}
