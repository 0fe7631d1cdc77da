package kernel

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/internal/numeric/vmath"
)

const paperParams = 24

// Paper returns the kernel of Hamzi, Maulik and Owhadi, "Data-driven geophysical forecasting" (2021), with
// its 24 parameters at 1. It is not positive definite in general. With s = |x − y|², it is
//
//	p1² exp(−s/2p0²) + p3² (x·y + p2²)² + p6² (p4² + p5² s)^(−1/2) + p9² (p8² + s)^(−p7)
//	+ p11² / (1 + s/p10²) + p16² p12 max(0, 1 − s/p13) + p14 exp(−s/2p15²)
//	+ p20² exp(−sin²(πs/p17)/p18² − s/p19²) + p23² exp(−sin(πs/p21)/p22²)
func Paper() Kernel {
	return paper{radial{name: "paper", profile: paperProfile{}, shape: slices.Repeat([]Param{{"p", 1, Real}}, paperParams)}}
}

// paper adds the quadratic term to the radial ones.
type paper struct{ radial radial }

func (k paper) Params() []Param              { return k.radial.Params() }
func (k paper) With(values []float64) Kernel { return paper{k.radial.With(values).(radial)} }
func (k paper) String() string               { return fmt.Sprint(k.radial) }

func (k paper) Eval(dst, x, y *mat.Dense) {
	s := newScratch()
	defer s.release()
	values, dots := s.like(dst), s.like(dst)
	k.radial.Eval(values, x, y)
	linear{}.Eval(dots, x, y)
	k.addQuadratic(data(values), data(dots))
	dst.Copy(values)
}

func (k paper) AddGradient(g Gradient, w, x, y *mat.Dense) {
	k.radial.AddGradient(g, w, x, y)
	s := newScratch()
	defer s.release()
	dots, slopes := s.like(w), s.like(w)
	linear{}.Eval(dots, x, y)
	k.quadraticSlope(data(slopes), k.shift(data(dots)), s.flat(w), g.Params)
	linear{}.AddGradient(g, slopes, x, y)
}

// addQuadratic adds the term in x·y to values. It leaves x·y + p2² in dots.
func (k paper) addQuadratic(values, dots []float64) {
	p := paperValues(k.radial.shape)
	k.shift(dots)
	vmath.Combine(values, p[3]*p[3], dots, dots, 1, values)
}

func (k paper) shift(dots []float64) []float64 {
	offset := k.radial.shape[2].Value
	return vmath.Affine(dots, 1, dots, offset*offset)
}

// quadraticSlope is to the term in x·y what a profile's slope is to the others. It takes x·y + p2², and slopes may be w.
func (k paper) quadraticSlope(slopes, shifted, w, grad []float64) {
	p := paperValues(k.radial.shape)
	rate := 2 * p[3] * p[3]
	multiply(slopes, w, shifted)
	first, second := floats.Sum(slopes), floats.Dot(slopes, shifted)
	vmath.Affine(slopes, rate, slopes, 0)
	if len(grad) > 0 {
		grad[2] += 2 * p[2] * rate * first
		grad[3] += 2 * p[3] * second
	}
}

func paperValues(params []Param) (p [paperParams]float64) {
	for i := range p {
		p[i] = params[i].Value
	}
	return p
}

type paperProfile struct{}

func (paperProfile) eval(s []float64, params []Param) {
	t, p := paperTermsPool.Get().(*paperTerms), paperValues(params)
	defer paperTermsPool.Put(t)
	t.compute(s, &p)
	t.combine(s, paperAmplitudes(&p))
}

func (paperProfile) slope(s, w, grad []float64, params []Param) {
	t, p := paperTermsPool.Get().(*paperTerms), paperValues(params)
	defer paperTermsPool.Put(t)
	t.compute(s, &p)
	t.moments(s, w).addGradient(grad, &p)
	t.combine(s, paperRates(&p))
	multiply(s, s, w)
}
