package results

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast"
	"github.com/forecastd/forecastd/forecast/reference"
	"github.com/forecastd/forecastd/internal/format/ncwrite"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
	"github.com/forecastd/forecastd/internal/service/store"
)

// batchValues is how many values of a variable are computed and written at once: 40 inits of 12 leads on a global 1° grid.
// Each batch reads the steps before it again, so smaller ones are slower.
const batchValues = 32 << 20

// WriteNetCDF writes the hindcasts by init and lead, with what was observed, in the layout of climpred.
// Each event adds two fields of the whole size, so only the named ones are written: by default the heatwave, if there is one.
func (h *Hindcasts) WriteNetCDF(ctx context.Context, path, program string, eventNames ...string) error {
	events, err := h.Stream.chooseEvents(eventNames)
	if err != nil {
		return err
	}
	// The fit of the newest tells which variables there are.
	sample, err := h.fields(ctx, h.issues[len(h.issues)-1:], &batch{})
	if err != nil {
		return err
	}
	file, err := h.newExport(program, h.String())
	if err != nil {
		return err
	}
	h.addTimes(&file.File)
	layout := h.Stream.Layout
	variables := h.Stream.variables(sample[0].Spread != nil, events)
	for _, v := range variables {
		file.addField(v.name, "init lead", "valid_time", ncwrite.Streamed{}, v.attrs)
	}
	file.addField("observed", "init lead", "valid_time", ncwrite.Streamed{}, ncwrite.Attrs{
		"long_name": "observed " + exportName(layout), "units": layout.Units, "standard_name": layout.StandardName, "cell_methods": stepMean,
	})
	file.Stream = func(put ncwrite.Put) error {
		var b batch
		for _, run := range h.runs() {
			for issues := range slices.Chunk(run, max(1, batchValues/(h.Leads*layout.Grid.Cells()))) {
				if err := h.writeBatch(ctx, issues, variables, &b, put); err != nil {
					return err
				}
				b.first += len(issues)
			}
		}
		return nil
	}
	return file.Write(path)
}

// chooseEvents returns those with some names, in the stream's order. Without names, that is any heatwave.
func (s *Stream) chooseEvents(names []string) ([]reference.Event, error) {
	for _, name := range names {
		if _, err := s.Event(name); err != nil {
			return nil, err
		}
	}
	if len(names) == 0 {
		names = []string{reference.Heatwave}
	}
	return slices.DeleteFunc(slices.Clone(s.Reference.Events), func(e reference.Event) bool { return !slices.Contains(names, e.Name) }), nil
}

// A batch is the memory for the values of some inits, by init, lead and cell. It is reused.
type batch struct {
	first             int // the position of its first init in the file
	mean, spread, out []float32
}

// missing returns n missing values, in the memory of some others if that is enough.
func missing(reused []float32, n int) []float32 {
	values := slices.Grow(reused[:0], n)[:n]
	field.Fill(values, field.Missing)
	return values
}

// fields returns those of each lead of each of some issues of one run.
func (h *Hindcasts) fields(ctx context.Context, issues []store.Issue, b *batch) ([]Fields, error) {
	cells := h.Stream.Layout.Grid.Cells()
	fields := make([]Fields, len(issues)*h.Leads)
	b.mean = missing(b.mean, len(fields)*cells)
	b.spread = missing(b.spread, len(fields)*cells)
	positions := map[int]int{} // in the batch, by init
	for k, issue := range issues {
		positions[h.Stream.Axis.Index(issue.Init)] = k
	}
	err := h.replay(ctx, issues, []string{h.Method}, func(block *forecast.Block) {
		for init := range block.Inits.All() {
			k, observed := positions[init]
			if !observed {
				continue
			}
			start := (k*h.Leads + block.Lead - 1) * cells
			for i, cell := range block.Cells {
				b.mean[start+cell] = block.Mean(i, init)
				b.spread[start+cell] = block.Spread(i, init)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	models, err := h.Stream.Models(ctx, h.Stream.Fit(issues[0].Fit))
	if err != nil {
		return nil, err
	}
	axis, shapes := h.Stream.Axis, models.Shapes()
	hasSpread := slices.ContainsFunc(b.spread, func(v float32) bool { return !field.IsMissing(v) })
	for i := range fields {
		fields[i] = Fields{Mean: b.mean[i*cells:][:cells], Shapes: shapes}
		if hasSpread {
			fields[i].Spread = b.spread[i*cells:][:cells]
		}
		if err := h.Stream.refer(ctx, &fields[i], axis.Ahead(axis.Index(issues[i/h.Leads].Init), 1+i%h.Leads)); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (h *Hindcasts) writeBatch(ctx context.Context, issues []store.Issue, variables []exported, b *batch, put ncwrite.Put) error {
	fields, err := h.fields(ctx, issues, b)
	if err != nil {
		return err
	}
	cells := h.Stream.Layout.Grid.Cells()
	write := func(name string, values func(i int) ([]float32, error)) error {
		b.out = missing(b.out, len(fields)*cells)
		err := parallel.For(ctx, len(fields), func(_, i int) error {
			one, err := values(i)
			copy(b.out[i*cells:], one)
			return err
		})
		if err != nil {
			return err
		}
		return put(name, b.first, b.out)
	}
	for _, v := range variables {
		if err := write(v.name, func(i int) ([]float32, error) { return v.pick(fields[i]), nil }); err != nil {
			return err
		}
	}
	axis := h.Stream.Axis
	return write("observed", func(i int) ([]float32, error) {
		return field.ReadField(ctx, h.Stream.History, axis.Ahead(axis.Index(issues[i/h.Leads].Init), i%h.Leads+1))
	})
}

// newExport returns a file with the hindcasts' provenance, and their leads as a dimension.
func (h *Hindcasts) newExport(program, title string) (*export, error) {
	settings, err := json.Marshal(h.Stream.Fit(h.issues[len(h.issues)-1].Fit).Settings)
	file := h.Stream.newExport(program, ncwrite.Attrs{
		"title": title, "mode": string(store.Hindcast), "method": h.Method, "model_settings": string(settings),
	})
	leads := make([]int32, h.Leads)
	for i := range leads {
		leads[i] = int32(i + 1)
	}
	units := string(h.Stream.Layout.Step.Unit()) + "s" // climpred adds a lead to an init by them
	file.Dims = append(file.Dims, ncwrite.Dim{Name: "lead", Len: h.Leads})
	file.Add("lead", []string{"lead"}, leads, ncwrite.Attrs{"standard_name": "forecast_period", "long_name": units + " ahead of init", "units": units})
	return file, err
}

func (h *Hindcasts) addTimes(file *ncwrite.File) {
	step := h.Stream.Layout.Step
	var validTimes, trainedThrough []time.Time
	for _, issue := range h.issues {
		trainedThrough = append(trainedThrough, step.Add(h.Stream.Fit(issue.Fit).Start, -1))
		for lead := 1; lead <= h.Leads; lead++ {
			validTimes = append(validTimes, step.Ahead(issue.Init, lead))
		}
	}
	file.Dims = append(file.Dims, ncwrite.Dim{Name: "init", Len: len(h.Inits)})
	file.AddTimes("init", "init", h.Inits, initAttrs(string(step)))
	file.AddTimes("valid_time", "init lead", validTimes, ncwrite.Attrs{"long_name": "first day of the " + string(step) + " whose mean is forecast"})
	file.AddTimes("trained_through", "init", trainedThrough, ncwrite.Attrs{"standard_name": "", "long_name": "first day of the last step that the fit could use"})
}
