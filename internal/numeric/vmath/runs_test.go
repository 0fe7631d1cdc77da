package vmath

import (
	"math"
	"math/rand/v2"
	"testing"
)

var nan32 = float32(math.NaN())

func TestMeansOfRunsLeaveOutNaN(t *testing.T) {
	x := []float32{1, nan32, 3, 10, nan32}
	runs := []Run{{0, 3, 1}, {3, 5, 2}, {4, 5, 1}}
	got := make([]float32, 3)
	MeansOfRuns32(got, x, runs, []int32{2, 2, 3})
	for i, want := range []float32{(1 + 3 + 2*10) / 4, nan32, nan32} {
		if math.Float32bits(got[i]) != math.Float32bits(want) {
			t.Errorf("mean %d is %v (%#x), want %v", i, got[i], math.Float32bits(got[i]), want)
		}
	}
}

// Stored digests of samples depend on every bit.
func TestMeansOfRunsHaveTheSameBitsOnEveryPath(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	x := make([]float32, 100)
	for i := range x {
		x[i] = float32(rng.IntN(4000)-200) / 100
		if rng.IntN(3) == 0 {
			x[i] = nan32
		}
	}
	var runs []Run
	ends := make([]int32, 10_000)
	for i := range ends {
		for range rng.IntN(5) {
			end := rng.Int32N(int32(len(x)) + 1)
			runs = append(runs, Run{max(0, end-rng.Int32N(11)), end, rng.Float32()})
		}
		ends[i] = int32(len(runs))
	}
	got := make([]float32, len(ends))
	MeansOfRuns32(got, x, runs, ends)
	var begin int32
	for i, end := range ends {
		if want := meanOfRuns(x, runs[begin:end]); math.Float32bits(got[i]) != math.Float32bits(want) {
			t.Fatalf("the mean over %v is %v, want %v", runs[begin:end], got[i], want)
		}
		begin = end
	}
}

func TestMeansOfRunsPanicOutOfRange(t *testing.T) {
	for name, c := range map[string]struct {
		run Run
		end int32
	}{
		"past the values": {Run{0, 5, 1}, 1},
		"before them":     {Run{-1, 2, 1}, 1},
		"past the runs":   {Run{0, 2, 1}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			MeansOfRuns32(make([]float32, 1), make([]float32, 4), []Run{c.run}, []int32{c.end})
		})
	}
}
