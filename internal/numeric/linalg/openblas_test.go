//go:build cgo

package linalg

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	blasgo "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/internal/numeric/parallel"
)

// childVariable tells a test that it has a process of its own.
const childVariable = "FORECASTD_TEST_CHILD"

func runInChild(t *testing.T, test string, env ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")
	cmd.Env = append(append(os.Environ(), childVariable+"=1"), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %v\n%s", env, err, output)
	}
}

func TestOnlyConfigureProcessChangesTheProcess(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		runInChild(t, t.Name(), "OPENBLAS_NUM_THREADS=2", "OMP_NUM_THREADS=2")
		return
	}
	threads := min(2, runtime.NumCPU())
	if build == serialBuild {
		threads = 1
	}
	parallel.Each(4, func(int, int) {
		parallel.Each(2, func(int, int) { definite(300) })
		if build == pthreadBuild && parallel.Workers(4) > 1 && libraryThreads() != 1 {
			t.Error("OpenBLAS's threads compete with goroutines")
		}
	})
	if got := libraryThreads(); got != threads {
		t.Errorf("after some products OpenBLAS has %d threads, want the %d that it began with", got, threads)
	}
	ConfigureProcess()
	if libraryThreads() != 1 || maxParts != threads {
		t.Errorf("once configured: %d threads and %d parts, want 1 and %d", libraryThreads(), maxParts, threads)
	}
	if blas64.Implementation() != (blasgo.Implementation{}) || blas32.Implementation() != (blasgo.Implementation{}) {
		t.Error("gonum's BLAS was replaced")
	}
}

// Debian's serial build corrupts concurrent calls unless they take turns. This tries every build
// in the folder FORECASTD_TEST_OPENBLAS, or else those that are installed.
func TestConcurrentCallsAreRightOnEveryBuild(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		pattern := "/usr/lib/*"
		if folder := os.Getenv("FORECASTD_TEST_OPENBLAS"); folder != "" {
			pattern = folder
		}
		builds, _ := filepath.Glob(filepath.Join(pattern, "openblas-*"))
		if len(builds) == 0 {
			builds = []string{os.Getenv("LD_LIBRARY_PATH")}
		}
		for _, folder := range builds {
			runInChild(t, t.Name(), "LD_LIBRARY_PATH="+folder)
		}
		return
	}
	solveConcurrently(t)
	ConfigureProcess()
	solveConcurrently(t)
}

func solveConcurrently(t *testing.T) {
	var group sync.WaitGroup
	for order, repeats := range map[int]int{17: 20000, 18: 20000, 19: 20000, 20: 20000, 300: 3, 301: 3} {
		group.Go(func() {
			a, x := definite(order), random(order, 3)
			work := mat.NewDense(order, order, nil)
			for range repeats {
				if order == 301 { // so that the threads are paused and resumed during the others' calls
					parallel.Each(2, func(int, int) { definite(order) })
				}
				work.Copy(a)
				b := Product(a, x)
				var c Cholesky
				if err := c.Factor(work); err != nil {
					t.Errorf("order %d: %v", order, err)
					return
				}
				c.Solve(b)
				if !mat.EqualApprox(b, x, 1e-9) {
					t.Errorf("order %d: wrong solution", order)
					return
				}
			}
		})
	}
	group.Wait()
}
