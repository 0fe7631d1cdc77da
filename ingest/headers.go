package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/forecastd/forecastd/ingest/internal/decode"
	"github.com/forecastd/forecastd/ingest/internal/regrid"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
)

// A headerReader admits to the catalog the files whose headers fit the stream's layout.
type headerReader struct {
	pool   *decode.Pool
	files  *catalog
	layout *Layout // the first file admitted sets its grid, variable and units
	opt    *Options
	grids  map[uint64]gridFit // by key
	spool  *spool             // takes the field of a file that has only one; may be nil
}

// A gridFit says how one of the source's grids fits the stream's.
type gridFit struct {
	err    error // why it does not
	series runs  // the stream's cells that it has, if they are series
}

// A header is a file with its listing, or with the reason that it has none.
type header struct {
	*file
	listing *decode.Listing
	err     error
}

// isExport reports whether forecastd wrote the file. Many of its exports cannot be listed, such as maps without a time.
func (h header) isExport() bool {
	if h.err != nil {
		return !isObservedField(h.path)
	}
	return h.listing.Exported
}

// admit reads the headers of fresh files, and puts those that fit in place of their old versions.
func (r *headerReader) admit(ctx context.Context, fresh []*file) error {
	headers, err := r.list(ctx, fresh)
	if err != nil {
		return err
	}
	totals := totalsByStart{files: r.files}
	for _, h := range headers {
		if h.slot == nil && h.isExport() {
			r.opt.Log.Info(h.name + ": skipped as a forecast that forecastd exported")
			continue // saved beside the data, it would otherwise pass for observations
		}
		if r.isOnlyMask(h) {
			continue
		}
		if old := r.files.byKey[h.key]; old != nil && r.files.isOutdated(old) {
			if err := checkRereading(old.note, h, r.layout.Step); err != nil {
				return err
			}
		}
		if err := checkRedating(r.files, h, r.layout.Step); err != nil {
			return err
		}
		if h.err == nil {
			h.err = cmp.Or(r.checkLayout(ctx, h), totals.check(h))
		}
		if err := fatal(h.err); err != nil {
			return err
		}
		if h.err != nil {
			r.files.reject(h.file, h.err)
			continue
		}
		r.files.replace(h.file, h.listing)
	}
	if grid := r.layout.Grid; grid != nil && grid.IsSeries() {
		r.pool.SetSeries(grid.Names)
		return r.files.checkSeriesOverlap(grid.Cells())
	}
	return nil
}

// isOnlyMask reports whether a file is the stream's mask, and lacks the variable that the others have.
func (r *headerReader) isOnlyMask(h header) bool {
	return h.isMask && r.layout.Grid != nil && (h.err != nil || !strings.EqualFold(h.listing.Variable, r.layout.Variable))
}

// list reads the headers of files, and returns them with the earliest first, and the mask after all that can be read.
func (r *headerReader) list(ctx context.Context, files []*file) ([]header, error) {
	progress := r.opt.startTask("reading headers", len(files))
	headers := make([]header, len(files))
	fields := make([][]float32, parallel.Workers(len(files)))
	err := parallel.For(ctx, len(files), func(worker, i int) error {
		h := header{file: files[i]}
		if r.spool != nil && r.spool.hasRoom() {
			h.listing, fields[worker], h.err = r.pool.ListAndRead(ctx, h.path, fields[worker])
			if !isBlank(fields[worker]) {
				h.spooled = r.spool.add(fields[worker])
			}
		} else {
			h.listing, h.err = r.pool.List(ctx, h.path)
		}
		headers[i] = h
		progress.add(1)
		return fatal(h.err)
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(headers, func(a, b header) int {
		return cmp.Or(cmp.Compare(a.firstTime(), b.firstTime()), cmp.Compare(a.key, b.key))
	})
	return headers, nil
}

func (h header) firstTime() int64 {
	if h.err != nil || h.isMask || len(h.listing.Times) == 0 {
		return math.MaxInt64
	}
	return h.listing.Times[0]
}

// fatal returns err unless it concerns one file only.
func fatal(err error) error {
	if _, ok := errors.AsType[decode.FileError](err); ok || errors.Is(err, ErrIncompatible) {
		return nil
	}
	return err
}

// checkLayout returns why a file cannot join the others, or nil.
func (r *headerReader) checkLayout(ctx context.Context, h header) error {
	fit, checked := r.grids[h.listing.GridKey]
	if !checked {
		fit.series, fit.err = r.checkGrid(ctx, h)
		r.grids[h.listing.GridKey] = fit
	}
	h.note.Series = fit.series
	switch {
	case fit.err != nil:
		return fit.err
	case fit.series != nil: // each has its own name and units
	case !strings.EqualFold(h.listing.Variable, r.layout.Variable):
		return mismatch("variable", h.listing.Variable, r.layout.Variable)
	case !decode.SameUnits(h.listing.Units, r.layout.Units):
		return mismatch("units", h.listing.Units, r.layout.Units)
	}
	if r.layout.StandardName == "" && r.layout.Variable != "" {
		r.layout.StandardName = standardName(h.listing)
	}
	r.layout.ValidRange = h.listing.ValidRange
	return nil
}

// checkGrid returns why a file's grid is not the stream's. If it holds series, it returns their cells.
func (r *headerReader) checkGrid(ctx context.Context, h header) (runs, error) {
	grid, err := r.pool.Grid(ctx, h.path)
	if err != nil {
		return nil, err
	}
	if r.layout.Grid == nil {
		r.layout.Grid = grid
		r.layout.Variable = h.listing.Variable
		r.layout.Units = h.listing.Units
	}
	switch {
	case r.opt.Onto != nil: // every file is mapped onto it, though it may have gained series
	case r.layout.Grid.IsSeries():
		return admitSeries(r.layout, grid, h.listing.Variable)
	case !regrid.Same(grid, r.layout.Grid):
		return nil, mismatch("grid", grid, r.layout.Grid)
	}
	return nil, nil
}

// usualStandardNames says what the temperatures of common products are, whose files leave that out.
var usualStandardNames = map[string]string{
	"sst": "sea_surface_temperature", "tos": "sea_surface_temperature",
	"2t": "air_temperature", "t2m": "air_temperature", "tas": "air_temperature", "air": "air_temperature",
	"tmp_p0_l103_glc0": "air_temperature", "temperature_height_above_ground": "air_temperature",
}

func standardName(listing *decode.Listing) string {
	if listing.StandardName != "" || listing.Units != decode.Celsius || listing.Difference {
		return listing.StandardName
	}
	return usualStandardNames[strings.ToLower(listing.Variable)]
}

func mismatch(what string, its, streams any) error {
	return fmt.Errorf("it has the %s %v, and the stream has %v: %w", what, its, streams, ErrIncompatible)
}
