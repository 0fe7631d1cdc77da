package results

import (
	"slices"
	"strings"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/reference"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
	"github.com/forecastd/forecastd/verify"
)

// Event returns the stream's event with a name.
func (s *Stream) Event(name string) (*reference.Event, error) {
	if e := s.Reference.Event(name); e != nil {
		return e, nil
	}
	return nil, notFound("stream %q has no event %q (it has %s)", s.Name, name, strings.Join(s.Reference.EventNames(), ", "))
}

// An Outlook is an event at one place and step. What there is not is NaN.
type Outlook struct{ Probability, Threshold float32 }

// outlookOf returns that of a forecast's distribution, at a cell of a reference.
func outlookOf(r *reference.Reference, e *reference.Event, cell int, season reference.Season, d verify.Distribution) Outlook {
	limits, defined := r.Limits(e, cell, season)
	o := Outlook{Probability: field.Missing, Threshold: limits.Threshold()}
	if defined && !field.IsMissing(float32(d.Location+d.Scale)) {
		o.Probability = float32(limits.Probability(d))
	}
	return o
}

// Normal returns the mean of the reference period at the lead's time of year.
func (f Fields) Normal() []float32 {
	return f.each(func(cell int) float32 { return f.reference.Value(reference.Normal, cell, f.season) })
}

// Anomaly returns the mean less the normal.
func (f Fields) Anomaly() []float32 { return Difference(f.Mean, f.Normal()) }

// Probability returns that of an event, or nil if the stream has no such event or the method no spread.
func (f Fields) Probability(event string) []float32 {
	e := f.reference.Event(event)
	if e == nil || f.Spread == nil {
		return nil
	}
	return f.each(func(cell int) float32 { return f.outlook(e, cell).Probability })
}

// Threshold returns that of an event, or nil if the stream has no such event.
func (f Fields) Threshold(event string) []float32 {
	e := f.reference.Event(event)
	if e == nil {
		return nil
	}
	f.Spread = nil // so that no probability is computed
	return f.each(func(cell int) float32 { return f.outlook(e, cell).Threshold })
}

// Tercile returns the likeliest in each cell: -1 for below normal, 0 for near and 1 for above. It is nil without a spread.
func (f Fields) Tercile() []float32 {
	return f.likeliest(reference.Terciles(), func(probabilities []float32) int {
		return slices.Index(probabilities, slices.Max(probabilities)) - 1
	})
}

// Category returns the likeliest of the heatwave in each cell, from 0 for none to 4 for extreme. It is nil without those or a spread.
func (f Fields) Category() []float32 {
	return f.likeliest(reference.Categories(), func(atLeast []float32) (likeliest int) {
		greatest := 1 - atLeast[0]
		for i, exactly := range atLeast {
			if i+1 < len(atLeast) {
				exactly -= atLeast[i+1]
			}
			if exactly > greatest {
				greatest = exactly
				likeliest = i + 1
			}
		}
		return likeliest
	})
}

// likeliest returns the field of a choice among some events, which is made from their probabilities.
func (f Fields) likeliest(events []string, choose func(probabilities []float32) int) []float32 {
	var fields [][]float32
	for _, event := range events {
		probabilities := f.Probability(event)
		if probabilities == nil {
			return nil
		}
		fields = append(fields, probabilities)
	}
	probabilities := make([]float32, len(events))
	choices := missing(nil, len(f.Mean))
	for cell := range choices {
		for i := range fields {
			probabilities[i] = fields[i][cell]
		}
		if !slices.ContainsFunc(probabilities, field.IsMissing) {
			choices[cell] = float32(choose(probabilities))
		}
	}
	return choices
}

func (f Fields) outlook(e *reference.Event, cell int) Outlook {
	if !e.AppliesAt(f.grid, cell) {
		return Outlook{field.Missing, field.Missing}
	}
	return outlookOf(f.reference, e, cell, f.season, f.Distribution(cell))
}

// each returns the field of some values. Calls of at overlap.
func (f Fields) each(at func(cell int) float32) []float32 {
	const partCells = 8192 // take long enough to be worth waking a thread
	values := make([]float32, len(f.Mean))
	parts := field.Span{To: len(values)}.Split(partCells)
	parallel.Each(len(parts), func(_, part int) {
		for cell := range parts[part].All() {
			values[cell] = at(cell)
		}
	})
	return values
}
