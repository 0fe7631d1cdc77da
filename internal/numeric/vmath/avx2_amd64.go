//go:build !noasm

package vmath

import (
	"math"
	"slices"

	"golang.org/x/sys/cpu"
	"gonum.org/v1/gonum/blas/blas64"
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// useAVX512 widens some loops, and changes no result.
var useAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ

// lanes is a constant repeated across the widest register.
type lanes [8]float64

func repeat(v float64) lanes { return lanes(slices.Repeat([]float64{v}, len(lanes{}))) }

func series(dst []lanes, term func(n float64) float64) {
	for n := range dst {
		dst[n] = repeat(term(float64(n)))
	}
}

// constants is read by the assembly, which gets its offsets from go_asm.h.
type constants struct {
	one, log2e, ln2High, ln2Low lanes
	expMin, expMax              lanes
	round                       lanes // adding it leaves the nearest integer, plus the exponent's bias, in the low bits
	roundEven                   lanes // the same without the bias
	normalMin, normalMax        lanes
	rootHalf, mantissa, twoTo52 lanes
	unbias, half, sign          lanes

	exp           [14]lanes // Taylor coefficients
	log, sin, cos [12]lanes

	fourThenNone [8]int32 // any four in a row are a mask of the first lanes
}

var table = func() *constants {
	const ln2High = 0x1.62e42feep-1 // short, so that its multiples are exact
	c := &constants{
		one: repeat(1), log2e: repeat(math.Log2E), ln2High: repeat(ln2High), ln2Low: repeat(math.Ln2 - ln2High),
		expMin: repeat(-709), expMax: repeat(710), round: repeat(0x1.8p52 + 1023), roundEven: repeat(0x1.8p52),
		normalMin: repeat(0x1p-1022), normalMax: repeat(math.MaxFloat64),
		rootHalf: repeat(math.Sqrt2 / 2), mantissa: repeat(math.Float64frombits(1<<52 - 1)),
		twoTo52: repeat(0x1p52), unbias: repeat(0x1p52 + 1023),
		half: repeat(0.5), sign: repeat(math.Copysign(0, -1)),
		fourThenNone: [8]int32{-1, -1, -1, -1},
	}
	series(c.exp[:], func(n float64) float64 { return 1 / math.Gamma(n+1) })
	series(c.log[:], func(n float64) float64 { return 2 / (2*n + 1) })
	series(c.sin[:], func(n float64) float64 { return math.Pi * math.Pow(-math.Pi*math.Pi, n) / math.Gamma(2*n+2) })
	series(c.cos[:], func(n float64) float64 { return math.Pow(-math.Pi*math.Pi, n) / math.Gamma(2*n+1) })
	return c
}()

// Assembly is kept where leaving it out costs a whole command a tenth more processor time, or worse:
//
//	addMoments   +15%  pod.Fit, global 1°
//	affine       +11%  lab gp fit --tuner kf, 30 inputs
//	combine      +52%  lab pde burgers --points 1024
//	distances    +54%  lab gp fit --tuner kf, 30 inputs
//	exp          +43%  lab pde burgers --points 1024
//	log          +79%  lab gp fit --tuner kf --kernel rq, 4 inputs
//	sinCosPi     +31%  lab series --model paper-nam
//	sqrt         +16%  lab gp fit --tuner kf, 4 inputs
//	standardize  +40%  pod.Fit, global 1°
//
// The reciprocal and the step each save lab series --model paper less, but are a few lines.
//
// Each of the following but the last does a prefix of its slices, and returns its length.

func affineFast(dst, x []float64, a, b float64) int {
	if !useAVX2 {
		return 0
	}
	return affineAVX2(dst, x, a, b)
}

func combineFast(dst []float64, alpha float64, a, b []float64, beta float64, c []float64) int {
	if !useAVX2 {
		return 0
	}
	return combineAVX2(dst, alpha, a, b, beta, c)
}

func expFast(dst, x []float64) int {
	if !useAVX2 {
		return 0
	}
	return expAVX2(dst, x, table)
}

func logFast(dst, x []float64) int {
	if !useAVX2 {
		return 0
	}
	return logAVX2(dst, x, table)
}

func sqrtFast(dst, x []float64) int {
	if !useAVX2 {
		return 0
	}
	return sqrtAVX2(dst, x)
}

func sinCosPiFast(sin, cos, x []float64) int {
	if !useAVX2 {
		return 0
	}
	return sinCosPiAVX2(sin, cos, x, table)
}

func reciprocalFast(dst, x []float64) int {
	if !useAVX2 {
		return 0
	}
	return reciprocalAVX2(dst, x, table)
}

func stepFast(dst, x []float64) int {
	if !useAVX2 {
		return 0
	}
	return stepAVX2(dst, x, table)
}

func standardizeFast(dst, x, mean, scale []float32) int {
	if !useAVX2 {
		return 0
	}
	return standardizeAVX2(dst, x, mean, scale)
}

func addMomentsFast(sums, squares []float64, x, origin []float32) int {
	if !useAVX2 {
		return 0
	}
	return addMomentsAVX2(sums, squares, x, origin)
}

func meansOfRunsFast(dst, x []float32, runs []Run, ends []int32) int {
	if !useAVX2 {
		return 0
	}
	return meansOfRunsAVX2(dst, x, runs, ends, table)
}

// distancesFast covers dst with blocks of 4 × 8, or of 8 × 8 with AVX-512.
// The last ones overlap their neighbours rather than the edge.
func distancesFast(dst, x, y blas64.General) bool {
	const columns = 8
	rows := 4
	if !useAVX2 || x.Rows < rows || y.Rows < columns || x.Cols == 0 {
		return false
	}
	wide := useAVX512 && x.Rows >= 2*rows
	if wide {
		rows *= 2
	}
	var small [64 * columns]float64
	panel := small[:]
	if x.Cols*columns > len(panel) {
		panel = make([]float64, x.Cols*columns)
	}
	for j := 0; j < y.Rows; j += columns {
		j = min(j, y.Rows-columns)
		for column := range columns {
			for k, v := range y.Data[(j+column)*y.Stride:][:y.Cols] {
				panel[k*columns+column] = v
			}
		}
		for i := 0; i < x.Rows; i += rows {
			i = min(i, x.Rows-rows)
			block, points := &dst.Data[i*dst.Stride+j], &x.Data[i*x.Stride]
			if wide {
				distancesAVX512(block, dst.Stride, points, x.Stride, &panel[0], x.Cols)
			} else {
				distancesAVX2(block, dst.Stride, points, x.Stride, &panel[0], x.Cols)
			}
		}
	}
	return true
}

//go:noescape
func affineAVX2(dst, x []float64, a, b float64) int

//go:noescape
func expAVX2(dst, x []float64, c *constants) int

//go:noescape
func logAVX2(dst, x []float64, c *constants) int

//go:noescape
func combineAVX2(dst []float64, alpha float64, a, b []float64, beta float64, c []float64) int

//go:noescape
func sqrtAVX2(dst, x []float64) int

//go:noescape
func sinCosPiAVX2(sin, cos, x []float64, c *constants) int

//go:noescape
func reciprocalAVX2(dst, x []float64, c *constants) int

//go:noescape
func stepAVX2(dst, x []float64, c *constants) int

//go:noescape
func standardizeAVX2(dst, x, mean, scale []float32) int

//go:noescape
func addMomentsAVX2(sums, squares []float64, x, origin []float32) int

//go:noescape
func meansOfRunsAVX2(dst, x []float32, runs []Run, ends []int32, c *constants) int

//go:noescape
func distancesAVX2(dst *float64, dstStride int, x *float64, xStride int, panel *float64, dims int)

//go:noescape
func distancesAVX512(dst *float64, dstStride int, x *float64, xStride int, panel *float64, dims int)
