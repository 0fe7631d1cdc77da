package ncwrite_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fhs/go-netcdf/netcdf"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/format/libnetcdf"
	"github.com/forecastd/forecastd/internal/format/ncwrite"
)

func TestNcdumpReadsEachKindOfGrid(t *testing.T) {
	for _, test := range []struct {
		grid field.Grid
		want []string
	}{
		{field.Grid{Kind: field.Regular, Rows: 1, Cols: 2, Lat: []float64{5}, Lon: []float64{10, 20}}, []string{"float t(time, lat, lon)", "lon = 10, 20 ;"}},
		{field.Grid{Kind: field.Curvilinear, Rows: 1, Cols: 2, Lat: []float64{5, 6}, Lon: []float64{10, 20}}, []string{"double lat(y, x)", `t:coordinates = "lat lon"`}},
		{field.Grid{Kind: field.Stations, Rows: 1, Cols: 2, Lat: []float64{5, 6}, Lon: []float64{10, 20}, Names: []string{"Hobart", "Oslo"}}, []string{"float t(time, station)", `"Hobart", "Oslo"`}},
	} {
		file := ncwrite.File{Dims: []ncwrite.Dim{{Name: "time", Len: 2}}, Compress: true}
		file.AddTimes("time", "time", []time.Time{time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)}, nil)
		dims, coordinates := file.AddGrid(&test.grid)
		records := ncwrite.Records(slices.Values([][]float32{{1, field.Missing}, {3, 4}}))
		file.Add("t", append([]string{"time"}, dims...), records, ncwrite.Attrs{"_FillValue": field.Missing, "coordinates": strings.Join(coordinates, " ")})
		path := filepath.Join(t.TempDir(), "t.nc")
		if err := file.Write(path); err != nil {
			t.Fatal(err)
		}
		out, err := exec.Command("ncdump", "-t", path).CombinedOutput()
		if err != nil {
			t.Fatalf("ncdump: %v\n%s", err, out)
		}
		dump := strings.Join(strings.Fields(string(out)), " ")
		for _, want := range append(test.want, `time = "2024-02-29", "2024-03-01 12"`, "t = 1, _, 3, 4 ;") {
			if !strings.Contains(dump, want) {
				t.Errorf("%s: no %s in\n%s", test.grid.Kind, want, out)
			}
		}
	}
}

func TestTheLibraryReadsRecordsThatWereCompressedOutOfOrder(t *testing.T) {
	const records, cells = 5, 5000
	random := rand.New(rand.NewPCG(1, 2))
	want := make([]float32, records*cells)
	for i := range want {
		want[i] = float32(random.NormFloat64())
	}
	names := []string{"t", "x"} // the library itself writes one that is named like a dimension
	file := ncwrite.File{Dims: []ncwrite.Dim{{Name: "time", Len: records}, {Name: "x", Len: cells}}, Compress: true}
	for _, name := range names {
		file.Add(name, []string{"time", "x"}, ncwrite.Streamed{}, nil)
	}
	file.Stream = func(put ncwrite.Put) (err error) {
		for _, name := range names {
			err = errors.Join(err, put(name, 3, want[3*cells:]), put(name, 0, want[:3*cells]))
		}
		return err
	}
	path := filepath.Join(t.TempDir(), "t.nc")
	if err := file.Write(path); err != nil {
		t.Fatal(err)
	}
	for id, name := range names {
		var got []float32
		err := libnetcdf.Do(func() error {
			written, err := netcdf.OpenFile(path, netcdf.NOWRITE)
			if err != nil {
				return err
			}
			got, err = netcdf.GetFloat32s(written.VarN(id))
			return errors.Join(err, written.Close())
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("variable %s differs (error: %v)", name, err)
		}
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "t.nc")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	file := ncwrite.File{Dims: []ncwrite.Dim{{Name: "x", Len: 3}}}
	file.Add("short", []string{"x"}, []float32{1}, nil)
	if err := file.Write(path); err == nil || !strings.Contains(err.Error(), `"short"`) {
		t.Errorf("error %v does not name the variable", err)
	}
	kept, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); string(kept) != "old" || len(entries) != 1 {
		t.Errorf("the folder holds %v, and the file %q", entries, kept)
	}
}

func TestProcessStartedDuringAWriteLeavesTheFileReadable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.nc")
	child, started := exec.Command("sleep", "60"), make(chan error)
	file := ncwrite.File{Dims: []ncwrite.Dim{{Name: "time", Len: 1}}}
	file.Add("t", []string{"time"}, ncwrite.Records(func(yield func([]float32) bool) {
		go func() { started <- child.Start() }()
		time.Sleep(100 * time.Millisecond) // its chance to start while the file is open
		yield([]float32{1})
	}), nil)
	if err := errors.Join(file.Write(path), <-started); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("ncdump", path).CombinedOutput()
	_, _ = child.Process.Kill(), child.Wait()
	if err != nil {
		t.Errorf("ncdump: %v\n%s", err, out)
	}
}

// A limit on the size of files stands in for a full disk. It is set in a child, since it holds for a whole process.
func TestAFileThatCannotGrowNamesTheCause(t *testing.T) {
	const variable = "NCWRITE_TEST_PATH"
	if path := os.Getenv(variable); path != "" {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: 4096}); err != nil {
			t.Fatal(err)
		}
		file := ncwrite.File{Dims: []ncwrite.Dim{{Name: "x", Len: 100_000}}}
		file.Add("v", []string{"x"}, make([]float32, 100_000), nil)
		t.Fatal(file.Write(path))
	}
	path := filepath.Join(t.TempDir(), "old.nc")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	child := exec.Command(os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), variable+"="+path)
	output, _ := child.CombinedOutput() // it fails, to show the error
	left, _ := os.ReadDir(filepath.Dir(path))
	old, _ := os.ReadFile(path)
	if !strings.Contains(string(output), "old.nc: file too large") || len(left) != 1 || string(old) != "old" {
		t.Errorf("%s\nleft %v, holding %q", output, left, old)
	}
}
