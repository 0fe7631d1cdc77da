package f32

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/forecastd/forecastd/internal/numeric/linalg"
)

// BlockSteps is how many columns [MulBlocks] multiplies at a time.
const BlockSteps = 32

// Padded rounds a number of steps up to whole blocks.
func Padded(steps int) int { return (steps + BlockSteps - 1) / BlockSteps * BlockSteps }

// Mul sets dst to scale·ab + keep·dst.
func Mul(dst Matrix, scale float32, a, b Matrix, keep float32) {
	gemm(blas.NoTrans, blas.NoTrans, dst, scale, a, b, keep)
}

// MulBlocks sets dst to ab + keep·dst, where the columns of dst and b are whole blocks of steps.
//
// BLAS rounds a value according to its place in a matrix. With blocks that are fixed in the
// calendar and multiplied one by one, a forecast is the same to the last bit whichever
// others are made with it.
func MulBlocks(dst, a, b Matrix, keep float32) {
	for from := 0; from < dst.Cols; from += BlockSteps {
		to := from + BlockSteps
		Mul(dst.SliceCols(from, to), 1, a, b.SliceCols(from, to), keep)
	}
}

// InnerProducts sets dst to abᵀ, the inner products of the rows of a with those of b.
func InnerProducts(dst, a, b Matrix) { gemm(blas.NoTrans, blas.Trans, dst, 1, a, b, 0) }

// AddInnerProducts adds them to dst.
func AddInnerProducts(dst, a, b Matrix) { gemm(blas.NoTrans, blas.Trans, dst, 1, a, b, 1) }

func gemm(transA, transB blas.Transpose, dst Matrix, scale float32, a, b Matrix, keep float32) {
	switch {
	case a.Rows > 0 && a.Cols > 0 && b.Rows > 0 && b.Cols > 0:
		linalg.Gemm32(transA, transB, scale, blas32.General(a), blas32.General(b), keep, blas32.General(dst))
	case keep == 0:
		for i := range dst.Rows {
			clear(dst.Row(i))
		}
	}
}

// Dot returns the inner product of x with the start of y.
func Dot(x, y []float32) float64 {
	return float64(linalg.Dot32(x, y[:len(x)]))
}

// Transpose sets dst to srcᵀ.
func Transpose(dst, src Matrix) {
	const side = 8 // of the squares that the assembly turns in its registers
	for from := 0; from < src.Rows; from += side {
		rows, done := src.SliceRows(from, min(src.Rows, from+side)), 0
		if rows.Rows == side && src.Cols > 0 {
			// The assembly checks no bounds, so these slices do.
			done = transposeFast(dst.Data[from:][:(src.Cols-1)*dst.Stride+side], rows.Data[:(side-1)*src.Stride+src.Cols], dst.Stride, src.Stride, src.Cols)
		}
		for i := range rows.Rows {
			for j := done; j < src.Cols; j++ {
				dst.Data[j*dst.Stride+from+i] = rows.Data[i*src.Stride+j]
			}
		}
	}
}
