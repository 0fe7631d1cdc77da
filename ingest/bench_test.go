package ingest

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fhs/go-netcdf/netcdf"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/datasets/realdata"
	"github.com/forecastd/forecastd/internal/datasets/simulate"
	"github.com/forecastd/forecastd/internal/format/libnetcdf"
)

// A notebook is an archive that keeps its notes and no values.
type notebook struct{ Memory }

func (n *notebook) Save(ctx context.Context, batch *Batch) error {
	for i := range batch.Steps {
		batch.Steps[i].Mean, batch.Steps[i].Newest = nil, nil
	}
	return n.Memory.Save(ctx, batch)
}

func benchmarkPull(b *testing.B, src Source) {
	for name, command := range map[string][]string{"workers": workers, "library": nil} {
		b.Run(name, func(b *testing.B) {
			files := 0
			for b.Loop() {
				report := mustPull(b, src, &notebook{}, Options{Workers: command})
				if len(report.Findings) > 0 {
					b.Fatal(report.Findings[0])
				}
				files += report.Files
			}
			b.ReportMetric(float64(files)/b.Elapsed().Seconds(), "files/s")
		})
	}
	b.Run("unchanged", func(b *testing.B) {
		archive := &notebook{}
		mustPull(b, src, archive, Options{})
		for b.Loop() {
			mustPull(b, src, archive, Options{Workers: workers})
		}
	})
}

// nativeOISST fills a folder with copies of real daily files, each given the next date. They take turns, or screening would hold them as repeats.
func nativeOISST(b *testing.B, n int) string {
	var originals [][]byte
	for _, date := range []string{"20110901", "20220913", "20260701"} {
		originals = append(originals, read(b, realdata.Path(b, "native/oisst-avhrr-v02r01."+date+".nc")))
	}
	dir := b.TempDir()
	for i := range n {
		path := filepath.Join(dir, fmt.Sprint(i, ".nc"))
		must(b, os.WriteFile(path, originals[i%len(originals)], 0o644))
		must(b, libnetcdf.Do(func() error {
			file, err := netcdf.OpenFile(path, netcdf.WRITE)
			must(b, err)
			axis, err := file.Var("time")
			must(b, err)
			must(b, axis.WriteFloat32s([]float32{float32(7*1000 + i)})) // days since Sunday 1978-01-01
			return file.Close()
		}))
	}
	return dir
}

func BenchmarkNativeOISST(b *testing.B) {
	for _, n := range []int{301, 3003} {
		b.Run(fmt.Sprint(n), func(b *testing.B) { benchmarkPull(b, Source{Preset: "oisst", Paths: List{nativeOISST(b, n)}}) })
	}
}

func BenchmarkTasmania(b *testing.B) {
	benchmarkPull(b, Source{Paths: List{realdata.Path(b, "series/oisst-tasmania-daily.nc")}})
}

func BenchmarkGlobalWeeks(b *testing.B) {
	path := filepath.Join(b.TempDir(), "simulated.nc")
	must(b, simulate.Ocean{Box: field.Globe, Resolution: 1, Samples: 2154, Interval: 7 * 24 * time.Hour}.WriteNetCDF(path))
	benchmarkPull(b, Source{Paths: List{path}})
}

// BenchmarkPullTable reads 100 series by 40 years of days, in each layout.
func BenchmarkPullTable(b *testing.B) {
	const places, days = 100, 14_610
	value := func(place, n int) float64 {
		return 12 + 4*math.Sin(float64(n)/58+float64(place)) + math.Sin(float64(n*n%997))/4
	}
	var columns []column
	long := []byte("station,date,temp\n")
	for place := range places {
		columns = append(columns, column{fmt.Sprint("buoy", place), func(n int) float64 { return value(place, n) }})
		for n := -days; n < 0; n++ {
			long = fmt.Appendf(long, "buoy%d,%s,%.2f\n", place, day(n).Format(time.DateOnly), value(place, n))
		}
	}
	for name, text := range map[string][]byte{"wide": wideTable(-days, -1, columns...), "long": long} {
		path := filepath.Join(b.TempDir(), "table.csv")
		must(b, os.WriteFile(path, text, 0o600))
		b.Run(name, func(b *testing.B) { benchmarkPull(b, Source{Paths: List{path}}) })
	}
}
