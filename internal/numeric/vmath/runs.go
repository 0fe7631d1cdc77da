package vmath

import "math"

// A Run is the values [First, End) of a slice, which have one weight.
type Run struct {
	First, End int32
	Weight     float32
}

// MeansOfRuns32 sets dst[i] to the weighted mean of x over the runs from ends[i−1], or 0, up to ends[i].
// It leaves out values that are NaN, and gives NaN if none is left.
func MeansOfRuns32(dst, x []float32, runs []Run, ends []int32) {
	dst = dst[:len(ends)]
	for i := meansOfRunsFast(dst, x, runs, ends); i < len(dst); i++ {
		var begin int32
		if i > 0 {
			begin = ends[i-1]
		}
		dst[i] = meanOfRuns(x, runs[begin:ends[i]])
	}
}

func meanOfRuns(x []float32, runs []Run) float32 {
	var sum, total float64
	for _, run := range runs {
		var part, count float64
		for _, value := range x[run.First:run.End] {
			if v := float64(value); !math.IsNaN(v) {
				part += v
				count++
			}
		}
		sum += float64(run.Weight) * part
		total += float64(run.Weight) * count
	}
	if total == 0 {
		return float32(math.NaN())
	}
	return float32(sum / total)
}
