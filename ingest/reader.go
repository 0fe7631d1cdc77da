package ingest

import (
	"context"
	"slices"

	"github.com/forecastd/forecastd/ingest/internal/decode"
)

// The sizes of a request to a worker.
const (
	smallRequest = 1 << 20  // bytes; enough that the cost of asking is lost, and few enough to stay in the processor's cache
	largeRequest = 16 << 20 // within one of a file's blocks, which two workers would both have to decode
	requestFiles = 16       // so that small files are shared among the workers too
)

// A sampleReader yields the values of samples in order, while the workers decode those to come.
type sampleReader struct {
	pool      *decode.Pool
	spool     *spool
	cells     int
	unasked   []sample // in no request yet
	queue     []*request
	taken     int       // of the first request's samples
	unspooled []float32 // the last field from the spool
}

// A request is a run of samples that one worker decodes.
type request struct {
	samples []decode.Sample
	values  []float32
	failed  map[string]decode.FileError
	err     error
	done    chan struct{}
}

func (s sample) address() decode.Sample {
	return decode.Sample{Path: s.file.path, Index: s.index, Time: s.time}
}

func (s sample) isSpooled() bool { return s.file.spooled.cells > 0 }

// readSamples starts reading. The caller must close the reader.
func readSamples(ctx context.Context, pool *decode.Pool, spool *spool, samples []sample, cells int) *sampleReader {
	const spare = 2 // requests: one that is being taken, and one for the first worker to finish
	r := &sampleReader{pool: pool, spool: spool, cells: cells, unasked: slices.DeleteFunc(slices.Clone(samples), sample.isSpooled)}
	for range pool.Size() + spare {
		r.ask(ctx, nil)
	}
	return r
}

// ask requests the next run of samples, if any are left, reusing the memory of buffer.
func (r *sampleReader) ask(ctx context.Context, buffer []float32) {
	req := &request{done: make(chan struct{})}
	files := map[*file]bool{}
	for i, s := range r.unasked {
		bytes := 4 * r.cells * i
		startsBlock := !files[s.file] || s.file.block > 0 && s.index%s.file.block == 0
		files[s.file] = true
		if bytes >= largeRequest || len(files) > requestFiles || bytes >= smallRequest && startsBlock {
			break
		}
		req.samples = append(req.samples, s.address())
	}
	if len(req.samples) == 0 {
		return
	}
	size := len(req.samples) * r.cells
	req.values = slices.Grow(buffer[:0], size)[:size]
	r.unasked = r.unasked[len(req.samples):]
	r.queue = append(r.queue, req)
	go func() {
		defer close(req.done)
		req.failed, req.err = r.pool.Read(ctx, req.samples, req.values)
	}()
}

// next returns the values of s, which must be the next sample. They last until the next call.
// A [decode.FileError] concerns that sample alone.
func (r *sampleReader) next(ctx context.Context, s sample) ([]float32, error) {
	if s.isSpooled() {
		cells := s.file.spooled.cells
		r.unspooled = slices.Grow(r.unspooled[:0], cells)[:cells]
		return r.unspooled, r.spool.read(s.file.spooled, r.unspooled)
	}
	if spent := r.queue[0]; r.taken == len(spent.samples) {
		r.queue = r.queue[1:]
		r.taken = 0
		r.ask(ctx, spent.values)
	}
	req, i := r.queue[0], r.taken
	r.taken++
	<-req.done
	if cause, failed := req.failed[req.samples[i].Path]; failed {
		return nil, cause
	}
	return req.values[i*r.cells:][:r.cells], req.err
}

// close waits for the requests under way.
func (r *sampleReader) close() {
	for _, req := range r.queue {
		<-req.done
	}
}
