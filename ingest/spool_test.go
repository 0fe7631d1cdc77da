package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/forecastd/forecastd/field"
)

// fortnightOfFiles returns a folder with a file for each day of two weeks.
func fortnightOfFiles(t *testing.T) string {
	dir := t.TempDir()
	for n := range 14 {
		fixture{times: days(n, n)}.write(t, filepath.Join(dir, fmt.Sprint(n, ".nc")))
	}
	return dir
}

func TestFilesOfOneFieldAreOpenedOnce(t *testing.T) {
	dir := fortnightOfFiles(t)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	removeFiles := func(task string, done, total int) {
		if task != "reading headers" || done < total {
			return
		}
		for n := 1; n < total; n++ { // the first gives the grid
			if err := os.Remove(filepath.Join(dir, fmt.Sprint(n, ".nc"))); err != nil {
				t.Error(err)
			}
		}
		if named, err := os.ReadDir(temporary); err != nil || len(named) > 0 {
			t.Errorf("a kill would leave %v (%v)", named, err)
		}
	}
	archive := &Memory{}
	mustPull(t, Source{Paths: List{dir}, Step: field.Week}, archive, Options{Progress: removeFiles})
	wantMeans(t, archive, 3, 10)
}

func TestPullNeedsNoTemporaryFolder(t *testing.T) {
	dir := fortnightOfFiles(t)
	t.Setenv("TMPDIR", filepath.Join(dir, "absent"))
	wantMeans(t, pulled(t, Source{Paths: List{dir}, Step: field.Week}), 3, 10)
}
