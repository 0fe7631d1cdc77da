package ingest

import (
	"context"
	"iter"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/ingest/internal/decode"
)

func isBlank(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !field.IsMissing(v) })
}

func (s sample) markBlank() {
	f := s.file
	if position, marked := slices.BinarySearch(f.note.Blank, s.index); !marked {
		f.note.Blank = slices.Insert(f.note.Blank, position, s.index)
		f.state = changed
		f.read = true
	}
}

// trimmedTimeline returns the timeline, after reading in from its ends to the first samples with a value.
// Some files are made with a whole year of records and filled day by day, and no blank one may open or close a step.
func (b *builder) trimmedTimeline(ctx context.Context) (timeline, error) {
	for {
		line := b.files.timeline()
		dropped, err := b.dropBlanks(ctx, slices.Backward(line))
		if err == nil && !dropped && b.steps.isEmpty() {
			dropped, err = b.dropBlanks(ctx, slices.All(line))
		}
		if err != nil || !dropped {
			return line, err
		}
	}
}

// dropBlanks reads new samples until one has a value, and reports whether it dropped any from the timeline.
func (b *builder) dropBlanks(ctx context.Context, samples iter.Seq2[int, sample]) (dropped bool, err error) {
	var values []float32
	for _, s := range samples {
		if s.file.state != changed || s.file.path == "" || s.isSpooled() {
			break
		}
		if values == nil {
			values = make([]float32, b.steps.layout.Grid.Cells())
		}
		failed, err := b.pool.Read(ctx, []decode.Sample{s.address()}, values)
		if cause, found := failed[s.file.path]; found {
			err = cause
		}
		if usable, err := b.check(s, values, err); usable || err != nil {
			return dropped, err
		}
		dropped = true
	}
	return dropped, nil
}
