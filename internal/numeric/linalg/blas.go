package linalg

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Gemm sets c to α·op(a)·op(b) + β·c, like [blas64.Gemm].
func Gemm(ta, tb blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General) {
	gemm(library.Dgemm, ta, tb, alpha, general[float64](a), general[float64](b), beta, general[float64](c))
}

// Gemm32 is [Gemm] in single precision.
func Gemm32(ta, tb blas.Transpose, alpha float32, a, b blas32.General, beta float32, c blas32.General) {
	gemm(library.Sgemm, ta, tb, alpha, single(a), single(b), beta, single(c))
}

// Gemv sets y to α·op(a)·x + β·y, like [blas64.Gemv].
func Gemv(t blas.Transpose, alpha float64, a blas64.General, x []float64, beta float64, y []float64) {
	acquire()
	defer release()
	library.Dgemv(t, a.Rows, a.Cols, alpha, a.Data, a.Stride, x, 1, beta, y, 1)
}

// Dot32 returns the dot product of x and as many leading values of y.
func Dot32(x, y []float32) float32 {
	return library.Sdot(len(x), x, 1, y, 1) // uses no shared workspace or threads, in any build
}

// Syrk sets a triangle of c to α·op(a)·op(a)ᵀ + β·c, like [blas64.Syrk].
func Syrk(t blas.Transpose, alpha float64, a blas64.General, beta float64, c blas64.Symmetric) {
	factor := general[float64](a)
	order, inner := factor.dims(t)
	if order != c.N {
		panic(mat.ErrShape)
	}
	// Each part is a triangle on the diagonal, and the rectangle that joins it to the edge.
	split(order, order*inner/2, quadratic, func(from, to int) {
		rows := factor.fromRow(t, from)
		library.Dsyrk(c.Uplo, t, to-from, inner, alpha, rows, a.Stride, beta, c.Data[from*c.Stride+from:], c.Stride)
		if c.Uplo == blas.Lower {
			library.Dgemm(t, flip(t), to-from, from, inner, alpha, rows, a.Stride, a.Data, a.Stride, beta, c.Data[from*c.Stride:], c.Stride)
		} else {
			library.Dgemm(t, flip(t), from, to-from, inner, alpha, a.Data, a.Stride, rows, a.Stride, beta, c.Data[from:], c.Stride)
		}
	})
}

// Syr2k sets a triangle of c to α·(op(a)·op(b)ᵀ + op(b)·op(a)ᵀ) + β·c, like [blas64.Syr2k].
func Syr2k(t blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.Symmetric) {
	order, inner := general[float64](a).dims(t)
	acquire()
	defer release()
	library.Dsyr2k(c.Uplo, t, order, inner, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
}

// Trmm overwrites b with α·op(a)·b, or with α·b·op(a) for the right side, like [blas64.Trmm].
func Trmm(side blas.Side, t blas.Transpose, alpha float64, a blas64.Triangular, b blas64.General) {
	triangular(library.Dtrmm, side, t, alpha, a, b)
}

// Trsm is [Trmm] with the inverse of a.
func Trsm(side blas.Side, t blas.Transpose, alpha float64, a blas64.Triangular, b blas64.General) {
	if side == blas.Left && b.Cols == 1 && b.Rows == a.N && alpha == 1 { // much faster for one vector
		acquire()
		defer release()
		library.Dtrsv(a.Uplo, t, a.Diag, a.N, a.Data, a.Stride, b.Data, b.Stride)
		return
	}
	triangular(trsm, side, t, alpha, a, b)
}

// trsmLeaf is the order above which a solve is halved. That turns most of its work into
// products, which saves a quarter of the time with AVX-512, and costs nothing without.
const trsmLeaf = 48

// trsm is the library's Dtrsm, in halves for a lower triangle.
func trsm(s blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	order, step := m, ldb // step is from one unknown in b to the next
	if s == blas.Right {
		order, step = n, 1
	}
	if order <= trsmLeaf || ul != blas.Lower {
		library.Dtrsm(s, ul, t, d, m, n, alpha, a, lda, b, ldb)
		return
	}
	first, below, second := halve(blas64.Triangular{N: order, Data: a, Stride: lda})
	solved, rest := b, b[first.N*step:]
	if backward := (s == blas.Left) != (t == blas.NoTrans); backward {
		first, second = second, first
		solved, rest = rest, solved
	}
	if s == blas.Left {
		trsm(s, ul, t, d, first.N, n, alpha, first.Data, lda, solved, ldb)
		library.Dgemm(t, blas.NoTrans, second.N, n, first.N, -1, below.Data, lda, solved, ldb, alpha, rest, ldb)
		trsm(s, ul, t, d, second.N, n, 1, second.Data, lda, rest, ldb)
		return
	}
	trsm(s, ul, t, d, m, first.N, alpha, first.Data, lda, solved, ldb)
	library.Dgemm(blas.NoTrans, t, m, second.N, first.N, -1, solved, ldb, below.Data, lda, alpha, rest, ldb)
	trsm(s, ul, t, d, m, second.N, 1, second.Data, lda, rest, ldb)
}

// Tpmv overwrites x with op(a)·x, like [blas64.Tpmv].
func Tpmv(t blas.Transpose, a blas64.TriangularPacked, x []float64) {
	acquire()
	defer release()
	library.Dtpmv(a.Uplo, t, a.Diag, a.N, a.Data, x, 1)
}

// Tpsv is [Tpmv] with the inverse of a.
func Tpsv(t blas.Transpose, a blas64.TriangularPacked, x []float64) {
	acquire()
	defer release()
	library.Dtpsv(a.Uplo, t, a.Diag, a.N, a.Data, x, 1)
}

// general is a [blas64.General] or a [blas32.General].
type general[T any] struct {
	Rows, Cols int
	Data       []T
	Stride     int
}

func single(a blas32.General) general[float32] {
	return general[float32]{Rows: a.Rows, Cols: a.Cols, Data: a.Data, Stride: a.Stride}
}

// dims returns the shape of op(a).
func (a general[T]) dims(t blas.Transpose) (rows, columns int) {
	if t == blas.NoTrans {
		return a.Rows, a.Cols
	}
	return a.Cols, a.Rows
}

// fromRow returns the data of op(a) from row i on.
func (a general[T]) fromRow(t blas.Transpose, i int) []T {
	if t == blas.NoTrans {
		return a.Data[i*a.Stride:]
	}
	return a.Data[i:]
}

func flip(t blas.Transpose) blas.Transpose {
	if t == blas.NoTrans {
		return blas.Trans
	}
	return blas.NoTrans
}

type gemmRoutine[T any] func(ta, tb blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

// gemm shares out the rows of c or its columns, whichever are more.
func gemm[T any](routine gemmRoutine[T], ta, tb blas.Transpose, alpha T, a, b general[T], beta T, c general[T]) {
	m, k := a.dims(ta)
	inner, n := b.dims(tb)
	if inner != k {
		panic(mat.ErrShape)
	}
	if parts(max(m, n), min(m, n)*k) == 1 { // spares small products the allocation of a closure
		acquire()
		defer release()
		routine(ta, tb, m, n, k, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
		return
	}
	split(max(m, n), min(m, n)*k, linear, func(from, to int) {
		if m >= n {
			routine(ta, tb, to-from, n, k, alpha, a.fromRow(ta, from), a.Stride, b.Data, b.Stride, beta, c.Data[from*c.Stride:], c.Stride)
		} else {
			routine(ta, tb, m, to-from, k, alpha, a.Data, a.Stride, b.fromRow(flip(tb), from), b.Stride, beta, c.Data[from:], c.Stride)
		}
	})
}

type triangularRoutine func(s blas.Side, ul blas.Uplo, t blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int)

// triangular shares out the right-hand sides, which are independent.
func triangular(routine triangularRoutine, side blas.Side, t blas.Transpose, alpha float64, a blas64.Triangular, b blas64.General) {
	order, sides := b.Rows, b.Cols
	if side == blas.Right {
		order, sides = sides, order
	}
	if order != a.N {
		panic(mat.ErrShape)
	}
	split(sides, order*order/2, linear, func(from, to int) {
		if side == blas.Right {
			routine(side, a.Uplo, t, a.Diag, to-from, order, alpha, a.Data, a.Stride, b.Data[from*b.Stride:], b.Stride)
		} else {
			routine(side, a.Uplo, t, a.Diag, order, to-from, alpha, a.Data, a.Stride, b.Data[from:], b.Stride)
		}
	})
}
