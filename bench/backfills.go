package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/datasets/simulate"
)

// A hindcast is a file and the forecasts to make from it.
type hindcast struct {
	file, step string
	leads      int
	from, to   string
}

type hindcastInput func(*bench, context.Context) (hindcast, error)

func (h hindcast) flags() string { return "--from " + h.from + " --to " + h.to }

func (h hindcast) settings() string { return fmt.Sprintf("step = %q\nleads = %d\n", h.step, h.leads) }

func (b *bench) tasmania(context.Context) (hindcast, error) {
	file := filepath.Join(b.shared, "data/series/oisst-tasmania-daily.nc")
	return hindcast{file, "week", 8, size(b, "2007-01-07", "2016-01-03"), "2016-10-30"}, nil
}

func (b *bench) hadisst(context.Context) (hindcast, error) {
	file := filepath.Join(b.shared, "data/series", size(b, "hadisst-global-monthly.nc", "hadisst-indopacific-5deg.nc"))
	return hindcast{file, "month", 12, "2002-01-01", "2017-12-01"}, nil
}

func (b *bench) globalOcean() simulate.Ocean { return size(b, globe(1, 2154), globe(6, 800)) }

// global has the last 510 inits whose eight leads can all be scored.
func (b *bench) global(ctx context.Context) (hindcast, error) {
	o := b.globalOcean()
	file, err := b.simulated(ctx, "global.nc", "ocean", o)
	end := o.Samples - 8
	return hindcast{file, "week", 8, week(end - size(b, 510, 60)), week(end - 1)}, err
}

// defaultBackfill refits every year, beside the earlier forecastd if there is one.
func defaultBackfill(input hindcastInput) plan {
	return func(b *bench, ctx context.Context) ([]program, error) {
		h, err := input(b, ctx)
		if err != nil {
			return nil, err
		}
		s, err := b.stream("backfill", h.file, h.settings())
		ours := s.backfill(ctx, h.flags())
		if b.earlier == "" {
			return []program{ours}, err
		}
		s.program = b.earlier
		earlier := s.backfill(ctx, h.flags())
		earlier.name = "earlier"
		earlier.repeats = 1
		return []program{ours, earlier}, err
	}
}

// oneFit does not refit, because the yardstick cannot.
func oneFit(input hindcastInput) plan {
	return func(b *bench, ctx context.Context) ([]program, error) {
		h, err := input(b, ctx)
		if err != nil {
			return nil, err
		}
		s, err := b.stream("backfill", h.file, h.settings())
		peer := b.yardstick("yardstick.py", h.file, "sst", "--step", h.step, "--leads", strconv.Itoa(h.leads), "--from", h.from, "--to", h.to)
		return []program{s.backfill(ctx, h.flags()+" --refit never"), {name: "NumPy", argv: peer}}, err
	}
}

func (b *bench) quarterDegree(ctx context.Context) ([]program, error) {
	weeks := size(b, 2301, 300)
	o := simulate.Ocean{Box: field.Globe, Start: firstWeek, Resolution: size(b, 0.25, 4), Samples: 7 * weeks, Packed: true}
	file, err := b.simulated(ctx, "quarter-degree-days.nc", "ocean", o)
	if err != nil {
		return nil, err
	}
	s, err := b.stream("backfill", file, "")
	ours := s.backfill(ctx, "--from "+week(weeks-1))
	ours.repeats = 1
	return []program{ours}, err
}
