package forecast

import (
	"context"

	"github.com/forecastd/forecastd/field"
)

// A Target is one lead from one init.
type Target struct{ Init, Lead int }

// BaselinesFrom returns what [Fit.Issue] gives for the baselines at each of one or more targets. They read nothing
// but an init's own step, so h may hold those steps alone, which with the fit can stand for their fields.
// Targets with nearby inits take little longer together than one does.
func (f *Fit) BaselinesFrom(ctx context.Context, h field.History, targets []Target) ([]Fields, error) {
	r := Request{Methods: Baselines()}
	frame := h.Frame()
	inits := field.Span{From: frame.Axis.Len}
	var fields []Fields
	for _, target := range targets {
		inits = field.Span{From: min(inits.From, target.Init), To: max(inits.To, target.Init+1)}
		r.onlyLeads = append(r.onlyLeads, target.Lead)
		fields = append(fields, f.missingFields(frame.Grid.Cells(), r))
	}
	r.Visit = func(b *Block) {
		for i, target := range targets {
			if b.Lead == target.Lead && b.Inits.Contains(target.Init) {
				fields[i].keep(b, target.Init)
			}
		}
	}
	for _, pass := range splitIntoPasses(h, inits) {
		if pass.phase.Frame().Observed(pass.inits) == nil { // as on six weekdays, for the rolling weeks that end on one day
			continue
		}
		p, err := f.newReplay(ctx, pass.phase, pass.inits, r)
		if err != nil {
			return nil, err
		}
		if _, err := p.score(ctx); err != nil {
			return nil, err
		}
	}
	return fields, nil
}
