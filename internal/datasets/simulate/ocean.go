// Package simulate makes up an ocean for the demo, tests and benchmarks.
//
// Its sea-surface temperature is the sum of a mean state, seasons, a warming trend, an El
// Niño-like oscillation, eddies that drift west, weather at two scales, and measurement noise.
// All but the first three are driven by random forcing, so no method can forecast them exactly.
// The continents only resemble the earth's.
package simulate

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/format/ncwrite"
)

const (
	freezing   = -1.8 // °C
	noiseRange = 0.25 // °C, from the least measurement error to the greatest
)

// An Ocean describes a simulation. The zero value is twelve years of a tropical Pacific.
type Ocean struct {
	Seed       uint64
	Start      time.Time     // of the first sample; default Sunday 2012-01-01
	Samples    int           // default 4,389, which is 627 weeks of days
	Interval   time.Duration // between samples; default a day
	Box        field.Box     // default 24°S to 24°N, 140°E to 70°W
	Resolution float64       // in degrees; default 1.5
	// Waves adds a wind in the west that warms the east some weeks later. [Ocean.WriteIndices] gives it as a predictor.
	Waves bool
	// Packed has [Ocean.WriteNetCDF] round the values to about a hundredth of a degree and compress them, as real products do.
	Packed bool
}

func (o Ocean) withDefaults() Ocean {
	o.Start = cmp.Or(o.Start, time.Date(2012, 1, 1, 0, 0, 0, 0, time.UTC))
	o.Samples = cmp.Or(o.Samples, 627*7)
	o.Interval = cmp.Or(o.Interval, 24*time.Hour)
	o.Box = cmp.Or(o.Box, field.Box{South: -24, North: 24, West: 140, East: 290})
	o.Resolution = cmp.Or(o.Resolution, 1.5)
	return o
}

// Grid returns the regular grid whose cells tile the box.
func (o Ocean) Grid() *field.Grid {
	o = o.withDefaults()
	centres := func(from, span float64) []float64 {
		values := make([]float64, max(1, int(math.Round(span/o.Resolution))))
		for i := range values {
			values[i] = from + (float64(i)+0.5)*o.Resolution
		}
		return values
	}
	lat, lon := centres(o.Box.South, o.Box.North-o.Box.South), centres(o.Box.West, o.Box.Width())
	return &field.Grid{Kind: field.Regular, Rows: len(lat), Cols: len(lon), Lat: lat, Lon: lon}
}

// Times returns the time of each sample.
func (o Ocean) Times() []time.Time {
	o = o.withDefaults()
	times := []time.Time{o.Start}
	for len(times) < o.Samples {
		times = append(times, times[len(times)-1].Add(o.Interval))
	}
	return times
}

// Fields yields the samples in °C, land being missing. The caller may keep them.
// A longer simulation begins with the samples of a shorter one.
func (o Ocean) Fields() iter.Seq[field.Sample] {
	o = o.withDefaults()
	return func(yield func(field.Sample) bool) {
		var (
			grid     = o.Grid()
			rng      = rand.New(rand.NewPCG(o.Seed, 0))
			climate  = newClimate(grid)
			nino     = newOscillator(rng)
			eddies   = newEddies(rng, grid, o.Resolution)
			basins   = newWeather(rng, grid, 20, 90, 0.35)
			storms   = newWeather(rng, grid, 7, 9, 0.3)
			waves    = newWaves(grid, o.redNoise(windSequence))
			interval = o.Interval.Hours() / 24
		)
		for _, t := range o.Times() {
			values := make([]float32, grid.Cells())
			basins.advance(interval)
			basins.addTo(values)
			storms.advance(interval)
			storms.addTo(values)
			eddies.advance(interval)
			eddies.addTo(values)
			nino.advance(field.Days(t), interval)
			climate.addTo(values, field.Days(t), nino)
			if o.Waves {
				waves.addTo(values, o.day(t))
			}
			measure(values, rng.Uint32())
			if !yield(field.Sample{Time: t, Values: values}) {
				return
			}
		}
	}
}

// measure adds uniform noise and freezes the coldest water. It has a generator of
// its own because a draw from math/rand would cost more than the rest of a cell.
func measure(values []float32, state uint32) {
	for i, v := range values {
		state = state*1664525 + 1013904223
		v += float32(int32(state)) * (noiseRange / (1 << 32))
		if v < freezing {
			v = freezing
		}
		values[i] = v
	}
}

func round(values []float32) {
	const perDegree = 128 // a power of two leaves the low bits zero
	for i, v := range values {
		values[i] = float32(math.RoundToEven(float64(v)*perDegree) / perDegree)
	}
}

// WriteNetCDF writes the simulation as the variable "sst", a sample at a time.
func (o Ocean) WriteNetCDF(path string) error {
	times := o.Times()
	file := ncwrite.File{
		Dims:     []ncwrite.Dim{{Name: "time", Len: len(times)}},
		Compress: o.Packed,
		Attrs: ncwrite.Attrs{
			"Conventions": "CF-1.8",
			"title":       "Simulated sea-surface temperature",
			"source":      "simulated by forecastd; not observations",
		},
	}
	file.AddTimes("time", "time", times, nil)
	dims, _ := file.AddGrid(o.Grid())
	var records ncwrite.Records = func(yield func([]float32) bool) {
		for sample := range o.Fields() {
			if o.Packed {
				round(sample.Values)
			}
			if !yield(sample.Values) {
				return
			}
		}
	}
	file.Add("sst", append([]string{"time"}, dims...), records, ncwrite.Attrs{
		"standard_name": "sea_surface_temperature",
		"long_name":     "simulated sea-surface temperature",
		"units":         "degC",
		"_FillValue":    field.Missing,
	})
	return file.Write(path)
}
