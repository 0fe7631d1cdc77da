package kflow

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/internal/numeric/linalg"
	"github.com/forecastd/forecastd/internal/numeric/tune"
	"github.com/forecastd/forecastd/kernel"
)

// Loss measures a kernel on a batch.
type Loss int

const (
	// Rho is the Kernel Flows loss ρ. A batch on which an indefinite kernel takes it outside [0, 1] is skipped.
	Rho Loss = iota

	// HeldOut is the mean squared error of predicting the held half from the kept half.
	// It has fewer poor local minima than Rho.
	HeldOut

	// LeaveOneOut is the mean squared error of predicting each row of the batch from the others.
	LeaveOneOut
)

// Of returns the loss of a symmetric Gram matrix, ridge included, whose first rows are the kept ones.
func (l Loss) Of(gram, y *mat.Dense, kept int) (float64, error) {
	if n, _ := y.Dims(); gram.RawMatrix().Rows != n || gram.RawMatrix().Cols != n || kept < 1 || kept >= n {
		return 0, fmt.Errorf("kflow: %d values need a square matrix of that order, and from 1 to %d kept", n, n-1)
	}
	b := batch{kept: kept}
	b.gram.CloneFrom(gram)
	b.y.CloneFrom(y)
	if loss, ok := b.loss(l, false); ok {
		return loss, nil
	}
	return 0, errors.New("kflow: the matrix is singular, or so indefinite that ρ is outside [0, 1]")
}

// A batch computes losses, and keeps its memory from one step to the next.
type batch struct {
	x, y mat.Dense
	kept int
	tape tune.Tape
	gram mat.Dense // the lower triangle of K + λI; after a loss with gradient, that of W = ∂loss/∂K

	square, a, b, c mat.Dense
}

func (b *batch) load(d draw, k kernel.Kernel, ridge float64, x, y *mat.Dense) {
	n := len(d.rows)
	b.kept = d.kept
	linalg.Gather(resize(&b.x, n, x.RawMatrix().Cols), x, d.rows)
	linalg.Gather(resize(&b.y, n, y.RawMatrix().Cols), y, d.rows)
	b.tape.LowerTo(resize(&b.gram, n, n), k, &b.x)
	linalg.AddDiagonal(&b.gram, ridge)
}

// loss reports false for a batch that must be skipped.
func (b *batch) loss(l Loss, gradient bool) (float64, bool) {
	loss := [...]func(*batch, bool) float64{(*batch).rho, (*batch).heldOut, (*batch).leaveOneOut}[l](b, gradient)
	return loss, 0 <= loss && loss <= math.MaxFloat64 && (l != Rho || loss <= 1)
}

// factor factors a copy of the Gram matrix. Nearly all need no jitter, so it first tries without preparing for any.
func (b *batch) factor() (linalg.Factorization, error) {
	if c := new(linalg.Cholesky); c.Factor(copyTo(&b.square, &b.gram)) == nil {
		return c, nil
	}
	return linalg.FactorSymmetric(copyTo(&b.square, &b.gram))
}

// rho has W = (zzᵀ − (1 − ρ)wwᵀ) / yᵀw, where w = K⁻¹y and z is the same for the kept half.
func (b *batch) rho(gradient bool) float64 {
	w := copyTo(&b.a, &b.y)
	whole, err := b.factor()
	if err != nil {
		return math.NaN()
	}
	var z *mat.Dense
	var energy, missed float64
	if c, ok := whole.(*linalg.Cholesky); ok { // the half comes first, so one factor serves both solves
		c.Forward(w)
		held := linalg.Rows(w, b.kept, rows(w))
		energy, missed = dot(w, w), dot(held, held)
		if z = copyTo(&b.b, linalg.Rows(w, 0, b.kept)); gradient {
			c.Backward(w)
			c.Leading(b.kept).Backward(z)
		}
	} else {
		half, err := linalg.FactorSymmetric(block(&b.gram, 0, b.kept, b.kept))
		if err != nil {
			return math.NaN()
		}
		z = copyTo(&b.b, linalg.Rows(&b.y, 0, b.kept))
		whole.Solve(w)
		half.Solve(z)
		energy = dot(w, &b.y)
		missed = energy - dot(z, linalg.Rows(&b.y, 0, b.kept))
	}
	rho := missed / energy
	if gradient {
		linalg.Syrk(blas.NoTrans, (rho-1)/energy, w.RawMatrix(), 0, lower(&b.gram, rows(w)))
		linalg.Syrk(blas.NoTrans, 1/energy, z.RawMatrix(), 1, lower(&b.gram, b.kept))
	}
	return rho
}

// heldOut has, for errors e = K_hc z − y_h and a = K_cc⁻¹K_ch e, W_hc = ezᵀ and W_cc = −(azᵀ + zaᵀ).
func (b *batch) heldOut(gradient bool) float64 {
	n := rows(&b.y)
	half, err := linalg.FactorSymmetric(block(&b.gram, 0, b.kept, b.kept))
	if err != nil {
		return math.NaN()
	}
	cross := block(&b.gram, b.kept, n, b.kept).RawMatrix()
	z, e := copyTo(&b.a, linalg.Rows(&b.y, 0, b.kept)), copyTo(&b.b, linalg.Rows(&b.y, b.kept, n))
	half.Solve(z)
	linalg.Gemm(blas.NoTrans, blas.NoTrans, 1, cross, z.RawMatrix(), -1, e.RawMatrix())
	mean := 1 / float64(len(e.RawMatrix().Data))
	if gradient {
		a := copyTo(&b.c, z)
		linalg.Gemm(blas.Trans, blas.NoTrans, 1, cross, e.RawMatrix(), 0, a.RawMatrix())
		half.Solve(a)
		b.gram.Zero()
		linalg.Gemm(blas.NoTrans, blas.Trans, mean, e.RawMatrix(), z.RawMatrix(), 0, cross)
		linalg.Syr2k(blas.NoTrans, -mean, a.RawMatrix(), z.RawMatrix(), 0, lower(&b.gram, b.kept))
	}
	return mean * dot(e, e)
}

// leaveOneOut has, for P = K⁻¹, α = Py, residuals rᵢ = αᵢ/Pᵢᵢ and uᵢ = rᵢ/Pᵢᵢ,
// W = P diag(2rᵢ·uᵢ) P − (Puαᵀ + αuᵀP).
func (b *batch) leaveOneOut(gradient bool) float64 {
	factor, err := b.factor()
	if err != nil {
		return math.NaN()
	}
	alpha := copyTo(&b.a, &b.y)
	factor.Solve(alpha)
	p, u, sum := factor.Invert(), copyTo(&b.b, alpha), 0.0
	weights := make([]float64, rows(u))
	for i := range weights {
		r := u.RawRowView(i)
		floats.Scale(1/p.At(i, i), r)
		square := floats.Dot(r, r)
		sum, weights[i] = sum+square, 2*square/p.At(i, i)
		floats.Scale(1/p.At(i, i), r)
	}
	mean := 1 / float64(len(u.RawMatrix().Data))
	if gradient {
		pu := resize(&b.c, rows(u), u.RawMatrix().Cols)
		linalg.ProductTo(pu, p, u)
		weighted := copyTo(&b.b, p)
		for i, weight := range weights {
			floats.Scale(mean*weight, weighted.RawRowView(i))
		}
		linalg.ProductTo(&b.gram, p, weighted)
		linalg.Syr2k(blas.NoTrans, -mean, pu.RawMatrix(), alpha.RawMatrix(), 1, lower(&b.gram, len(weights)))
	}
	return mean * sum
}

func rows(a *mat.Dense) int { return a.RawMatrix().Rows }

// block returns a view of the first columns of rows [top, bottom).
func block(a *mat.Dense, top, bottom, columns int) *mat.Dense {
	return a.Slice(top, bottom, 0, columns).(*mat.Dense)
}

// lower returns a view of the lower triangle of a's first n rows.
func lower(a *mat.Dense, n int) blas64.Symmetric {
	return blas64.Symmetric{Uplo: blas.Lower, N: n, Data: a.RawMatrix().Data, Stride: a.RawMatrix().Stride}
}

func copyTo(dst, src *mat.Dense) *mat.Dense {
	resize(dst, rows(src), src.RawMatrix().Cols).Copy(src)
	return dst
}

// dot returns the sum of the products of the entries of two contiguous matrices.
func dot(a, b *mat.Dense) float64 { return floats.Dot(a.RawMatrix().Data, b.RawMatrix().Data) }
