package kernel

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/internal/numeric/vmath"
)

// recorder is what package tune looks for, to tape a kernel.
type recorder = interface {
	LowerTo(dst *mat.Dense, k Kernel, x *mat.Dense)
	AddGradient(params []float64, w *mat.Dense)
}

// NewTape lets a tuner keep the kernel's terms from a Gram matrix to its gradient.
// Most kernels are cheaper to evaluate again than to remember, but this one is not.
func (paper) NewTape() recorder { return new(paperTape) }

type paperTape struct {
	k paper
	x *mat.Dense

	terms                 paperTerms
	squares, dots, packed []float64         // lower triangles, row after row
	halfNorms             [maxTaped]float64 // half of each point's squared length
}

// maxTaped is the most points whose terms stay in cache.
const maxTaped = 200

// LowerTo sets the lower triangle of dst to the Gram matrix of k, which must be a [Paper].
func (t *paperTape) LowerTo(dst *mat.Dense, k Kernel, x *mat.Dense) {
	t.k = k.(paper)
	t.x = x
	if count(x) > maxTaped {
		LowerTo(dst, k, x)
		return
	}
	t.measure(dst)
	p := paperValues(t.k.radial.shape)
	t.terms.compute(t.squares, &p)
	t.terms.combine(t.packed, paperAmplitudes(&p))
	t.k.addQuadratic(t.packed, t.dots)
	for i := range count(x) {
		copy(dst.RawRowView(i), packedRow(t.packed, i))
	}
}

// measure finds the points' squared distances, using room, and from them their dot products.
func (t *paperTape) measure(room *mat.Dense) {
	n := count(t.x)
	for _, triangle := range []*[]float64{&t.squares, &t.dots, &t.packed} {
		*triangle = slices.Grow((*triangle)[:0], n*(n+1)/2)[:n*(n+1)/2]
	}
	tiling{n, n, true}.each(func(_ int, part tile) {
		xs, ys := part.sides(t.x, t.x)
		vmath.SquaredDistances(part.of(room).RawMatrix(), xs.RawMatrix(), ys.RawMatrix())
	})
	for i := range n {
		squares, dots := packedRow(t.squares, i), packedRow(t.dots, i)
		copy(squares, room.RawRowView(i))
		t.halfNorms[i] = floats.Dot(t.x.RawRowView(i), t.x.RawRowView(i)) / 2
		floats.Add(vmath.Affine(dots, -0.5, squares, t.halfNorms[i]), t.halfNorms[:i+1])
	}
}

// AddGradient adds to params the gradient of Σᵢⱼ wᵢⱼKᵢⱼ for the last Gram matrix, reading the lower triangle of w.
// That spends the tape.
func (t *paperTape) AddGradient(params []float64, w *mat.Dense) {
	if count(t.x) > maxTaped {
		GramGradient(params, nil, t.k, w, t.x)
		return
	}
	for i := range count(t.x) {
		row := w.RawRowView(i)
		vmath.Affine(packedRow(t.packed, i), 2, row[:i+1], 0)[i] = row[i]
	}
	p := paperValues(t.k.radial.shape)
	t.terms.moments(t.squares, t.packed).addGradient(params, &p)
	t.k.quadraticSlope(t.packed, t.dots, t.packed, params)
}

func packedRow(triangle []float64, i int) []float64 { return triangle[i*(i+1)/2:][:i+1] }
