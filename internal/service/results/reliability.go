package results

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/forecastd/forecastd/internal/format/tabular"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
	"github.com/forecastd/forecastd/internal/service/internal/chunk"
	"github.com/forecastd/forecastd/internal/service/store"
	"github.com/forecastd/forecastd/verify"
)

// A ReliabilityReport sets the probabilities that the issued model gave events beside how often those happened.
type ReliabilityReport struct {
	stream *Stream
	parts  []reliabilityPart
}

// A reliabilityPart holds one method's bins in a section, by event, lead and bin.
type reliabilityPart struct {
	Section
	method string
	bins   []store.ReliabilityBin
}

// ReliabilityReport returns that of the query's modes and regions, the fullest mode first. An empty event stands for all.
func (s *Stream) ReliabilityReport(ctx context.Context, q Query, event string) (*ReliabilityReport, error) {
	if err := s.CheckForecasts(); err != nil {
		return nil, err
	}
	if _, err := s.Event(event); err != nil && event != "" {
		return nil, err
	}
	regions, err := s.chooseRegions(q.Region)
	if err != nil {
		return nil, err
	}
	modes := s.Modes()
	if q.Mode != "" {
		modes = []store.Mode{q.Mode}
	} else if s.FullestMode() == store.Hindcast {
		slices.Reverse(modes)
	}
	parts := make([][]reliabilityPart, len(modes)*len(regions))
	err = parallel.For(ctx, len(parts), func(_, i int) (err error) {
		section := Section{Mode: modes[i/len(regions)], Region: regions[i%len(regions)].Name}
		parts[i], err = s.reliabilityParts(ctx, section, event)
		return err
	})
	return &ReliabilityReport{stream: s, parts: slices.Concat(parts...)}, err
}

// reliabilityParts returns that of each method in a section.
func (s *Stream) reliabilityParts(ctx context.Context, section Section, event string) (parts []reliabilityPart, err error) {
	bins, err := s.Reliability(ctx, section.Region, section.Mode, event, 0)
	if err != nil {
		return nil, err
	}
	events := s.Reference.EventNames()
	slices.SortStableFunc(bins, func(a, b store.ReliabilityBin) int {
		return cmp.Or(cmp.Compare(a.Method, b.Method), slices.Index(events, a.Event)-slices.Index(events, b.Event))
	})
	for _, own := range chunk.While(bins, func(a, b store.ReliabilityBin) bool { return a.Method == b.Method }) {
		parts = append(parts, reliabilityPart{section, own[0].Method, own})
	}
	return parts, nil
}

// IsEmpty reports whether no probability has been verified.
func (r *ReliabilityReport) IsEmpty() bool { return len(r.parts) == 0 }

// poolBins returns one bin with the cases of several.
func poolBins(bins []store.ReliabilityBin) (pooled store.ReliabilityBin) {
	for _, bin := range bins {
		pooled.Cases += bin.Cases
		pooled.Weight += bin.Weight
	}
	for _, bin := range bins {
		share := bin.Weight / pooled.Weight
		pooled.Probability += share * bin.Probability
		pooled.Frequency += share * bin.Frequency
		pooled.Brier += share * bin.Brier
	}
	return pooled
}

// brierSkill returns that of the view event_scores, which is against always giving the observed frequency.
func brierSkill(bins []store.ReliabilityBin) float64 {
	pooled := poolBins(bins)
	if !slices.ContainsFunc(bins, func(bin store.ReliabilityBin) bool { return bin.Frequency < 1 }) || pooled.Frequency == 0 {
		return math.NaN()
	}
	return 1 - pooled.Brier/(pooled.Frequency*(1-pooled.Frequency))
}

func byEventAndLead(bins []store.ReliabilityBin) [][]store.ReliabilityBin {
	return chunk.While(bins, func(a, b store.ReliabilityBin) bool { return a.Event == b.Event && a.Lead == b.Lead })
}

// Table returns the report for programs: a row per event, lead and bin. The Brier skill is that of the event and lead.
func (r *ReliabilityReport) Table() *tabular.Table {
	table := tabular.New("mode", "method", "region", "event", "lead", "bin", "cases", "probability", "frequency", "brier", "weight", "brier_skill", "reference")
	period := r.stream.Reference.Period.String()
	for _, part := range r.parts {
		for _, bins := range byEventAndLead(part.bins) {
			for _, b := range bins {
				table.Add(string(part.Mode), b.Method, part.Region, b.Event, b.Lead, b.Bin, b.Cases, b.Probability, b.Frequency, b.Brier, b.Weight, brierSkill(bins), period)
			}
		}
	}
	return table
}

// WriteText writes the report for people: for each mode and region, reliability pooled over leads, and Brier skill by lead.
func (r *ReliabilityReport) WriteText(w io.Writer) error {
	var texts []string
	for _, part := range r.parts {
		title := fmt.Sprintf("%s %s, region %s: ", r.stream.Name, part.Mode, part.Region)
		events := chunk.While(part.bins, func(a, b store.ReliabilityBin) bool { return a.Event == b.Event })
		texts = append(texts,
			titled(fmt.Sprintf("%sreliability of %s over all leads, reference %s", title, part.method, r.stream.Reference.Period), binTable(events)),
			titled(title+"Brier skill against always giving the observed frequency", r.skillTable(events)))
	}
	_, err := io.WriteString(w, strings.Join(texts, "\n"))
	return err
}

func binTable(events [][]store.ReliabilityBin) *tabular.Table {
	table := tabular.New("event", "given", "cases", "probability", "frequency")
	for _, bins := range events {
		for bin := 1; bin <= verify.Bins; bin++ {
			pooled := poolBins(slices.DeleteFunc(slices.Clone(bins), func(b store.ReliabilityBin) bool { return b.Bin != bin }))
			if pooled.Cases > 0 {
				given := fmt.Sprintf("%.1f to %.1f", float64(bin-1)/verify.Bins, float64(bin)/verify.Bins)
				table.Add(bins[0].Event, given, pooled.Cases, number("%.3f", pooled.Probability), number("%.3f", pooled.Frequency))
			}
		}
	}
	return table
}

func (r *ReliabilityReport) skillTable(events [][]store.ReliabilityBin) *tabular.Table {
	leads := 0
	for _, bins := range events {
		leads = max(leads, bins[len(bins)-1].Lead)
	}
	table := r.stream.tableByLead("event", leads)
	table.Columns = append(table.Columns, "pooled")
	for _, bins := range events {
		cells := make([]any, leads+1)
		cells[0] = bins[0].Event
		for _, ofLead := range byEventAndLead(bins) {
			cells[ofLead[0].Lead] = percentage(brierSkill(ofLead))
		}
		table.Add(append(cells, percentage(brierSkill(bins)))...)
	}
	return table
}
