package decode

import (
	"context"
	"errors"
	"maps"
	"slices"
)

var errChanged = errors.New("it changed while it was being read")

// A Sample names one field of a file.
type Sample struct {
	Path  string
	Index int
	Time  int64 // seconds since 1970, as the file's header gave it
}

// Read fills dst with the samples, one after another, on the stream's grid and in its units.
// It returns by path the files that failed, whose parts of dst hold nothing of use.
func (p *Pool) Read(ctx context.Context, samples []Sample, dst []float32) (map[string]FileError, error) {
	req := request{Op: opRead, Samples: samples, Values: len(dst), Series: p.series}
	if p.series != nil {
		p.readingSeries.Lock()
		defer p.readingSeries.Unlock()
	}
	failed := map[string]FileError{}
	for {
		r, err := p.ask(ctx, req, dst)
		cause, died := errors.AsType[FileError](err)
		if !died {
			maps.Copy(failed, r.Failed)
			return failed, err
		}
		if r.Reading == "" {
			return nil, errors.New("a decode worker died before it opened a file")
		}
		failed[r.Reading] = cause
		req.Skip = append(req.Skip, r.Reading)
	}
}

// readSamples serves [Pool.Read], reusing the memory of buffer.
func (d *decoder) readSamples(req request, buffer []float32) reply {
	r := reply{Failed: map[string]FileError{}, values: slices.Grow(buffer[:0], req.Values)[:req.Values]}
	cells := req.Values / len(req.Samples)
	var picker *seriesPicker
	if req.Series != nil {
		picker = &seriesPicker{names: req.Series, matches: map[uint64][]int{}}
	}
	for i, sample := range req.Samples {
		if _, failed := r.Failed[sample.Path]; failed || slices.Contains(req.Skip, sample.Path) {
			continue
		}
		if err := d.readSample(sample, picker, r.values[i*cells:][:cells]); err != nil {
			r.Failed[sample.Path] = FileError(err.Error())
		}
	}
	return r
}

func (d *decoder) readSample(sample Sample, picker *seriesPicker, dst []float32) error {
	f, err := d.open(sample.Path)
	if err != nil {
		return err
	}
	times := f.Header().Times
	if sample.Index >= len(times) || times[sample.Index].Unix() != sample.Time {
		return errChanged
	}
	if picker != nil {
		return picker.read(d, f, sample.Index, dst)
	}
	return d.read(f, sample.Index, dst)
}

// ListAndRead reads a file's header and, if it holds a single small field, returns that too, in buffer if it fits.
// Opening such a file a second time would add a third to the cost of reading it.
func (p *Pool) ListAndRead(ctx context.Context, path string, buffer []float32) (*Listing, []float32, error) {
	r, err := p.ask(ctx, request{Op: opListAndRead, Path: path}, buffer)
	return r.Listing, r.values, err
}

// maxLoneCells is about the size at which putting a field aside costs as much as opening its file again.
const maxLoneCells = 1 << 19

// readLone returns a file's only field, or nil. Any error is met again when the file is read as others are.
func (d *decoder) readLone(f *openFile, buffer []float32) []float32 {
	if len(f.Header().Times) != 1 {
		return nil
	}
	m, err := d.mapOf(f)
	if err != nil || m.Grid.IsSeries() || m.Grid.Cells() > maxLoneCells {
		return nil
	}
	values := slices.Grow(buffer[:0], m.Grid.Cells())[:m.Grid.Cells()]
	if d.read(f, 0, values) != nil {
		return nil
	}
	return values
}
