package decode

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"os"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/ingest/internal/dataset"
)

// A worker is sent a [Spec], then requests. It answers each with a reply and the raw bytes of
// its values. Both ends are the same program, so the protocol has no version.

type operation uint8

const (
	opList operation = iota
	opListAndRead
	opGrid
	opFirst
	opSummarize
	opRead
)

type request struct {
	Op   operation
	Path string

	// Of opRead:
	Samples []Sample
	Values  int      // in all the samples together
	Series  []string // if set, the cells of each sample by name
	Skip    []string // files that killed a worker
}

type reply struct {
	Reading string // if set, this is no answer yet, but the file to blame should the worker die
	Err     string
	Listing *Listing
	Grid    *field.Grid
	Summary *Summary
	Failed  map[string]FileError
	Values  int

	values []float32
}

// handle answers a request, reusing the memory of values.
func (d *decoder) handle(req request, values []float32) reply {
	var r reply
	if req.Op == opRead {
		r = d.readSamples(req, values)
	} else if err := d.describe(req, &r, values); err != nil {
		r = reply{Err: err.Error()}
	}
	r.Values = len(r.values)
	return r
}

func (d *decoder) describe(req request, r *reply, buffer []float32) error {
	f, err := d.open(req.Path)
	if err != nil {
		return err
	}
	switch req.Op {
	case opList:
		r.Listing = f.list()
	case opListAndRead:
		r.Listing = f.list()
		r.values = d.readLone(f, buffer)
	case opSummarize:
		r.Summary, err = f.summarize()
	default:
		m, err := d.mapOf(f)
		if err != nil {
			return err
		}
		if r.Grid = m.Grid; req.Op == opFirst {
			r.values = make([]float32, m.Grid.Cells())
			return d.read(f, 0, r.values)
		}
	}
	return err
}

// Serve answers a [Pool] until it hangs up.
func Serve(conn io.ReadWriter) error {
	in, out := gob.NewDecoder(bufio.NewReader(conn)), gob.NewEncoder(conn)
	var last string
	d := &decoder{reading: func(path string) {
		if path != last {
			last = path
			_ = out.Encode(reply{Reading: path}) // the answer will meet the same error
		}
	}}
	defer func() {
		d.closeFrom(0)
		_ = os.Remove(d.spec.Scratch) // should the pool have died, the last worker does this
	}()
	var values []float32
	err := in.Decode(&d.spec)
	for err == nil {
		var req request
		if err = in.Decode(&req); err != nil {
			break
		}
		last = req.Path
		r := d.handle(req, values)
		if err = out.Encode(r); err == nil && r.Values > 0 {
			values = r.values
			_, err = conn.Write(dataset.Cast[byte](values))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
