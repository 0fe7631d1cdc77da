package vmath

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func uniform(n int, low, high float64) []float64 {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	x := make([]float64, n)
	for i := range x {
		x[i] = low + (high-low)*rng.Float64()
	}
	return x
}

func TestFunctionsAgreeWithMath(t *testing.T) {
	special := []float64{0, 1, -1, math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, 1e300, -1e300, 800, -800, 0.5}
	wide := uniform(10001, -700, 700)
	positive := make([]float64, len(wide))
	Exp(positive, wide)
	for _, c := range []struct {
		name   string
		vector func(dst, x []float64)
		scalar func(float64) float64
		x      []float64
	}{
		{"affine", func(dst, x []float64) { Affine(dst, 4, x, 3) }, func(v float64) float64 { return 4*v + 3 }, wide},
		{"exp", Exp, math.Exp, wide},
		{"log", Log, math.Log, positive},
		{"reciprocal", Reciprocal, func(v float64) float64 { return 1 / v }, wide},
		{"step", Step, func(v float64) float64 { return float64(1 - math.Float64bits(v)>>63) }, wide},
		{"sqrt", Sqrt, math.Sqrt, positive},
	} {
		x := slices.Concat(special, c.x, uniform(10002, 0, 2))
		got := slices.Clone(x)
		c.vector(got, got)
		for i, v := range x {
			want := c.scalar(v)
			if got[i] != want && !(math.Abs(got[i]/want-1) < 1e-15) && !(math.IsNaN(got[i]) && math.IsNaN(want)) {
				t.Fatalf("%s(%v) = %v, want %v", c.name, v, got[i], want)
			}
		}
	}
}

func TestSinCosPi(t *testing.T) {
	x := slices.Concat([]float64{0, 0.5, 1.5, -2.5, 1e12 + 0.25}, uniform(10002, -9, 9))
	sin, cos := make([]float64, len(x)), make([]float64, len(x))
	SinCosPi(sin, cos, x)
	for i, v := range x {
		s, c := math.Sincos(math.Pi * math.Remainder(v, 2))
		if !(math.Abs(sin[i]-s) < 1e-15 && math.Abs(cos[i]-c) < 1e-15) {
			t.Fatalf("at %vπ: %v, %v, want %v, %v", v, sin[i], cos[i], s, c)
		}
	}
}

func TestDistancesKeepTheirPrecisionFarFromTheOrigin(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {4, 8, 1}, {3, 20, 5}, {13, 21, 7}, {9, 9, 100}} {
		m, n, dims := shape[0], shape[1], shape[2]
		x := mat.NewDense(m, dims+1, uniform(m*(dims+1), 1e9, 1e9+1)).Slice(0, m, 0, dims).(*mat.Dense)
		y := mat.NewDense(n, dims, uniform(n*dims, 1e9, 1e9+1))
		whole := mat.NewDense(m+1, n+1, nil)
		dst := whole.Slice(0, m, 0, n).(*mat.Dense)
		SquaredDistances(dst.RawMatrix(), x.RawMatrix(), y.RawMatrix())
		for i := range m + 1 {
			for j := range n + 1 {
				want := 0.0
				if i < m && j < n {
					want = math.Pow(floats.Distance(x.RawRowView(i), y.RawRowView(j), 2), 2)
				}
				if got := whole.At(i, j); math.Abs(got-want) > 1e-14*want {
					t.Fatalf("shape %v, entry %d, %d: %v, want %v", shape, i, j, got, want)
				}
			}
		}
	}
}

func BenchmarkThousandValues(b *testing.B) {
	x, dst := uniform(1000, 0.1, 9), make([]float64, 1000)
	for name, f := range map[string]func(dst, x []float64){
		"exp": Exp, "log": Log, "sqrt": Sqrt, "sincos": func(dst, x []float64) { SinCosPi(dst, dst, x) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f(dst, x)
			}
		})
	}
}
