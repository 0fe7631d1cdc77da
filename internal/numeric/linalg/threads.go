package linalg

import (
	"math"
	"runtime"
	"sync"

	"github.com/forecastd/forecastd/internal/numeric/parallel"
)

// Under either of these sizes, waking a thread for a part of a call costs more than it saves.
const (
	minPartWork   = 1 << 21 // multiplications
	minPartLength = 16      // rows or columns
)

// partAlignment makes parts start on whole cache lines of float64.
const partAlignment = 8

// The work up to an index of a split call grows as one of these powers of the index.
const (
	linear    = 1
	quadratic = 2
)

var (
	maxParts   = 1 // raised by ConfigureProcess
	configured sync.Once
)

// ConfigureProcess sets OpenBLAS up for the whole process, and so is for main to call, before any computation.
//
// It stops OpenBLAS's threads. From then on a large call is cut into one part per processor (GOMAXPROCS, or
// OPENBLAS_NUM_THREADS if that is less). The parts run on goroutines, or one after another while the
// processors are busy. They are the same parts in either case, so results do not depend on load.
// It also chooses the right code for a processor that OpenBLAS does not recognize.
func ConfigureProcess() {
	configured.Do(func() { maxParts = configureLibrary() })
}

// parts returns how many parts to make of a call that does length × inner multiplications.
func parts(length, inner int) int {
	worthwhile := min(length*inner/minPartWork, length/minPartLength, maxParts)
	if worthwhile < 2 {
		return 1 // without asking GOMAXPROCS, which takes a lock
	}
	return min(worthwhile, runtime.GOMAXPROCS(0))
}

// split calls do on consecutive parts of [0, length), which take about equal work. do may call the library.
func split(length, inner int, power float64, do func(from, to int)) {
	count := parts(length, inner)
	edge := func(i int) int {
		if i == count {
			return length
		}
		fraction := math.Pow(float64(i)/float64(count), 1/power)
		return int(fraction*float64(length)) / partAlignment * partAlignment
	}
	part := func(_, i int) {
		if from, to := edge(i), edge(i+1); from < to {
			acquire()
			defer release()
			do(from, to)
		}
	}
	if count > 1 && !parallel.IsBusy() {
		parallel.Each(count, part)
		return
	}
	for i := range count {
		part(0, i)
	}
}
