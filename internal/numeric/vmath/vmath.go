// Package vmath applies elementary functions to whole slices, several values at a time on processors
// with AVX2 and FMA, and through package math elsewhere. Results agree with math to a few units in
// the last place. A destination must be as long as its source, and may be the source.
package vmath

import "math"

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Affine sets dst to a·x + b and returns as much of it as x is long.
// Unlike gonum's floats, it lets its arguments stay on the stack.
func Affine(dst []float64, a float64, x []float64, b float64) []float64 {
	dst = dst[:len(x)]
	for i := affineFast(dst, x, a, b); i < len(x); i++ {
		dst[i] = a*x[i] + b
	}
	return dst
}

// Combine sets dst to α·a·b + β·c, element by element. Any of the three may be dst, or longer than it.
func Combine(dst []float64, alpha float64, a, b []float64, beta float64, c []float64) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	for i := combineFast(dst, alpha, a, b, beta, c); i < len(dst); i++ {
		dst[i] = alpha*a[i]*b[i] + beta*c[i]
	}
}

// Exp sets dst to eˣ. It may give 0 for x under −708, and +Inf for x over 709.
func Exp(dst, x []float64) {
	for i := expFast(dst[:len(x)], x); i < len(x); i++ {
		dst[i] = math.Exp(x[i])
	}
}

// Log sets dst to the natural logarithm of x.
func Log(dst, x []float64) {
	for i := 0; i < len(x); i++ {
		if i += logFast(dst[i:len(x)], x[i:]); i < len(x) {
			dst[i] = math.Log(x[i])
		}
	}
}

// Reciprocal sets dst to 1/x.
func Reciprocal(dst, x []float64) {
	for i := reciprocalFast(dst[:len(x)], x); i < len(x); i++ {
		dst[i] = 1 / x[i]
	}
}

// Sqrt sets dst to √x.
func Sqrt(dst, x []float64) {
	for i := sqrtFast(dst[:len(x)], x); i < len(x); i++ {
		dst[i] = math.Sqrt(x[i])
	}
}

// Step sets dst to 0 where the sign of x is negative, and to 1 elsewhere.
func Step(dst, x []float64) {
	for i := stepFast(dst[:len(x)], x); i < len(x); i++ {
		dst[i] = 0.5 + math.Copysign(0.5, x[i])
	}
}

// SinCosPi sets sin and cos to those of πx, with an absolute error under 1e-15 for |x| < 2⁵¹.
func SinCosPi(sin, cos, x []float64) {
	for i := sinCosPiFast(sin[:len(x)], cos[:len(x)], x); i < len(x); i++ {
		sin[i], cos[i] = math.Sincos(math.Pi * (x[i] - 2*math.Round(x[i]/2)))
	}
}
