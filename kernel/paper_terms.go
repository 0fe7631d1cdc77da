package kernel

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/forecastd/forecastd/internal/numeric/linalg"
	"github.com/forecastd/forecastd/internal/numeric/vmath"
)

// The radial part of [Paper] and all its derivatives are combinations of these functions of s.
const (
	root      = iota // (p4² + p5² s)^(−1/2)
	decline          // (p8² + s)^(−p7)
	cauchy           // 1/(1 + s/p10²)
	wave             // exp(−sin(πs/p21)/p22²)
	insideS          // s where s/p13 < 1
	inside           // 1 there
	gauss1           // exp(−s/2p0²)
	gauss2           // exp(−s/2p15²)
	damped           // exp(−sin²(πs/p17)/p18² − s/p19²)
	rootCubed        // from here on, needed for derivatives only
	cauchySquared
	dampedSinCos
	waveCos
	waveSin
	dampedSinSin
	declineLog   // times log(p8² + s)
	declineLower // divided by p8² + s
	paperFunctions
)

// paperTerms holds those functions, a row each, at some squared distances.
type paperTerms struct {
	values []float64
	stride int
}

var paperTermsPool = sync.Pool{New: func() any { return new(paperTerms) }}

func (t *paperTerms) matrix(first, end, columns int) blas64.General {
	return blas64.General{Rows: end - first, Cols: columns, Stride: t.stride, Data: t.values[first*t.stride:]}
}

func (t *paperTerms) compute(s []float64, p *[paperParams]float64) {
	// Rows are an odd number of cache lines apart, so that they do not evict each other.
	const cacheLine = 8
	t.stride = ((len(s)+cacheLine-1)/cacheLine | 1) * cacheLine
	t.values = slices.Grow(t.values[:0], paperFunctions*t.stride)[:paperFunctions*t.stride]
	for from := 0; from < len(s); from += chunk {
		t.computeChunk(from, s[from:min(from+chunk, len(s))], p)
	}
}

func (t *paperTerms) computeChunk(from int, s []float64, p *[paperParams]float64) {
	var f [paperFunctions][]float64
	for i := range f {
		f[i] = t.values[i*t.stride+from:][:len(s)]
	}
	// Arguments go in memory that stays in the nearest cache, which the rows of a whole Gram matrix do not.
	var room [chunk]float64
	line := func(slope float64, x []float64, offset float64) []float64 {
		return vmath.Affine(room[:], slope, x, offset)
	}
	temporary := room[:len(s)]

	vmath.Exp(f[gauss1], line(-0.5/(p[0]*p[0]), s, 0))
	vmath.Exp(f[gauss2], line(-0.5/(p[15]*p[15]), s, 0))

	vmath.Reciprocal(f[rootCubed], line(p[5]*p[5], s, p[4]*p[4]))
	vmath.Sqrt(f[root], f[rootCubed])
	multiply(f[rootCubed], f[rootCubed], f[root])

	base := line(1, s, p[8]*p[8])
	vmath.Log(f[declineLog], base)
	vmath.Reciprocal(f[declineLower], base)
	vmath.Exp(f[decline], line(-p[7], f[declineLog], 0))
	multiply(f[declineLog], f[declineLog], f[decline])
	multiply(f[declineLower], f[declineLower], f[decline])

	vmath.Reciprocal(f[cauchy], line(1/(p[10]*p[10]), s, 1))
	multiply(f[cauchySquared], f[cauchy], f[cauchy])

	sin, cos := f[dampedSinSin], f[dampedSinCos]
	vmath.SinCosPi(sin, cos, line(1/p[17], s, 0))
	vmath.Combine(temporary, -1/(p[18]*p[18]), sin, sin, -1/(p[19]*p[19]), s)
	vmath.Exp(f[damped], temporary)
	multiply(temporary, f[damped], sin)
	multiply(sin, sin, temporary)
	multiply(cos, cos, temporary)

	sin, cos = f[waveSin], f[waveCos]
	vmath.SinCosPi(sin, cos, line(1/p[21], s, 0))
	vmath.Exp(f[wave], line(-1/(p[22]*p[22]), sin, 0))
	multiply(sin, sin, f[wave])
	multiply(cos, cos, f[wave])

	vmath.Step(f[inside], line(-1/p[13], s, 1))
	multiply(f[insideS], f[inside], s)
}

func multiply(dst, a, b []float64) { vmath.Combine(dst, 1, a, b, 0, a) }

// combine sets dst to a combination of the first functions.
func (t *paperTerms) combine(dst, coefficients []float64) {
	linalg.Gemv(blas.Trans, 1, t.matrix(0, len(coefficients), len(dst)), coefficients, 0, dst)
}

// paperAmplitudes gives the radial part as a combination of the functions.
func paperAmplitudes(p *[paperParams]float64) []float64 {
	hat := p[16] * p[16] * p[12]
	return []float64{
		gauss1: p[1] * p[1], gauss2: p[14], root: p[6] * p[6], decline: p[9] * p[9], cauchy: p[11] * p[11],
		damped: p[20] * p[20], wave: p[23] * p[23], inside: hat, insideS: -hat / p[13],
	}
}

// paperRates gives its derivative in s likewise.
func paperRates(p *[paperParams]float64) []float64 {
	a := paperAmplitudes(p)
	return []float64{
		gauss1: -0.5 * a[gauss1] / (p[0] * p[0]), gauss2: -0.5 * a[gauss2] / (p[15] * p[15]),
		rootCubed: -0.5 * a[root] * p[5] * p[5], declineLower: -p[7] * a[decline],
		cauchySquared: -a[cauchy] / (p[10] * p[10]), inside: a[insideS],
		damped: -a[damped] / (p[19] * p[19]), dampedSinCos: -2 * math.Pi * a[damped] / (p[17] * p[18] * p[18]),
		waveCos: -math.Pi * a[wave] / (p[21] * p[22] * p[22]),
	}
}

// paperMoments holds the sums of w, and of w·s, times each function.
type paperMoments struct{ plain, timesS [paperFunctions]float64 }

// moments takes the squared distances at which t was computed, and overwrites them.
func (t *paperTerms) moments(s, w []float64) *paperMoments {
	m := new(paperMoments)
	sum := func(sums *[paperFunctions]float64, first, end int, weights []float64) {
		linalg.Gemv(blas.NoTrans, 1, t.matrix(first, end, len(s)), weights, 0, sums[first:end])
	}
	sum(&m.plain, 0, paperFunctions, w)
	multiply(s, s, w)
	sum(&m.timesS, inside, waveCos+1, s) // the gradient needs no others
	return m
}

// addGradient uses that a parameter which divides s, to the power n, has the derivative −n·s·f′(s)/p.
func (m *paperMoments) addGradient(grad []float64, p *[paperParams]float64) {
	a, rates, sum := paperAmplitudes(p), paperRates(p), &m.plain
	stretch := func(function int) float64 { return rates[function] * m.timesS[function] }
	hats := sum[inside] - sum[insideS]/p[13]
	for i, v := range [paperParams]float64{
		0:  -2 * stretch(gauss1) / p[0],
		1:  2 * p[1] * sum[gauss1],
		4:  -a[root] * p[4] * sum[rootCubed],
		5:  -a[root] * p[5] * m.timesS[rootCubed],
		6:  2 * p[6] * sum[root],
		7:  -a[decline] * sum[declineLog],
		8:  2 * p[8] * rates[declineLower] * sum[declineLower],
		9:  2 * p[9] * sum[decline],
		10: -2 * stretch(cauchySquared) / p[10],
		11: 2 * p[11] * sum[cauchy],
		12: p[16] * p[16] * hats,
		13: -stretch(inside) / p[13],
		14: sum[gauss2],
		15: -2 * stretch(gauss2) / p[15],
		16: 2 * p[16] * p[12] * hats,
		17: -stretch(dampedSinCos) / p[17],
		18: 2 * a[damped] * sum[dampedSinSin] / (p[18] * p[18] * p[18]),
		19: -2 * stretch(damped) / p[19],
		20: 2 * p[20] * sum[damped],
		21: -stretch(waveCos) / p[21],
		22: 2 * a[wave] * sum[waveSin] / (p[22] * p[22] * p[22]),
		23: 2 * p[23] * sum[wave],
	} {
		grad[i] += v
	}
}
