package f32

import "math"

// These functions run along series, whose length dst gives. They are called too often, and on
// series too short, to go through cgo. Each rounds every element alike, wherever it lies.

// AddScaled adds scale·x to dst.
func AddScaled(dst []float32, scale float32, x []float32) { AddScaledTo(dst, dst, scale, x) }

// AddScaledTo sets dst to y + scale·x.
func AddScaledTo(dst, y []float32, scale float32, x []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := addScaledFast(dst, x, y, scale); i < len(dst); i++ {
		dst[i] = y[i] + float32(scale*x[i])
	}
}

// MulTo sets dst to x times y.
func MulTo(dst, x, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := mulFast(dst, x, y); i < len(dst); i++ {
		dst[i] = x[i] * y[i]
	}
}

// RootOfRatio sets dst to the square root of dst·x/y, or to zero where that is no number.
func RootOfRatio(dst, x, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := rootOfRatioFast(dst, x, y); i < len(dst); i++ {
		square := x[i] / y[i] * dst[i]
		if dst[i] = 0; square > 0 {
			dst[i] = float32(math.Sqrt(float64(square)))
		}
	}
}

// AbsTo sets dst to the size of x.
func AbsTo(dst, x []float32) {
	const sign = 1 << 31
	x = x[:len(dst)]
	for i := andFast(dst, x, sign-1); i < len(dst); i++ {
		dst[i] = math.Float32frombits(math.Float32bits(x[i]) &^ sign)
	}
}

// Scale multiplies dst by scale.
func Scale(dst []float32, scale float32) {
	combine(dst, []term{{dst, scale}})
}

// A Combination is a weighted sum of series. One pass over them all is about twice as fast as adding each in turn.
type Combination struct{ terms []term }

type term struct {
	series []float32
	weight float32
}

// Add adds weight·series.
func (c *Combination) Add(weight float32, series []float32) {
	c.terms = append(c.terms, term{series, weight})
}

// Flush sets dst to the sum, and starts a new one. A term may share the memory of dst if it starts no earlier.
func (c *Combination) Flush(dst []float32) {
	combine(dst, c.terms)
	c.terms = c.terms[:0]
}

func combine(dst []float32, terms []term) {
	if len(terms) == 0 {
		clear(dst)
		return
	}
	for i := range terms {
		terms[i].series = terms[i].series[:len(dst)] // the assembly checks no bounds
	}
	for i := combineFast(dst, terms); i < len(dst); i++ {
		var sum float32
		for _, t := range terms {
			sum += float32(t.weight * t.series[i])
		}
		dst[i] = sum
	}
}

// IsFinite reports whether v is neither NaN nor infinite.
func IsFinite(v float32) bool {
	const exponent = 0x7f800000
	return math.Float32bits(v)&exponent != exponent
}

// Resolution is a bound on the rounding error of a forecast near some value. It is never zero.
func Resolution(v float32) float32 {
	const relative = 2e-6 // some thirty roundings
	return relative*max(v, -v) + 1e-15
}
