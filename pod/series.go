package pod

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/numeric/linalg"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
	"github.com/forecastd/forecastd/internal/numeric/vmath"
)

// This file serves fields that are too large for memory, and so come a few cells at a time.
// Its matrices have a column per snapshot, and hold departures from the mean.

// A Projector finds the part of the coefficients that is due to a run of cells.
type Projector struct{ weighted blas32.General }

// Projector returns one for cells [from, to).
func (b *Basis) Projector(from, to int) Projector {
	weighted := newMatrix(b.Rank(), to-from)
	weights := b.Weights[from:to]
	for k := range b.Rank() {
		dst, mode := row(weighted, k)[:len(weights)], row(b.Modes, k)[from:to]
		for i, weight := range weights {
			dst[i] = mode[i] * float32(weight)
		}
	}
	return Projector{weighted}
}

// Add adds to coefficients, which has a row per mode, the projection of series, which has a row per cell.
func (p Projector) Add(coefficients, series blas32.General) {
	if p.weighted.Rows > 0 {
		linalg.Gemm32(blas.NoTrans, blas.NoTrans, 1, p.weighted, series, 1, coefficients)
	}
}

// ReconstructCells sets each row of series to that of a cell, starting with cell from.
// The coefficients have a row for each of one or more leading modes.
func (b *Basis) ReconstructCells(series blas32.General, from int, coefficients blas32.General) {
	modes := columns(b.Modes, from, from+series.Rows)
	modes.Rows = coefficients.Rows
	linalg.Gemm32(blas.Trans, blas.NoTrans, 1, modes, coefficients, 0, series)
}

// Orthonormalize makes each mode orthogonal to those before it, and of unit length. It turns
// patterns that were found otherwise, such as by regression on a sample's coefficients, into a basis.
func (b *Basis) Orthonormalize() error {
	const batch = 1024 // cells that are held in double precision at a time
	rank, cells := b.Rank(), b.Modes.Cols
	if rank == 0 {
		return nil
	}
	batches := field.Span{To: cells}.Split(batch)
	buffers := make([]mat.Dense, parallel.Workers(len(batches)))
	inDouble := func(worker int, cells field.Span) *mat.Dense {
		modes := &buffers[worker]
		modes.Reset()
		modes.ReuseAs(rank, cells.Len())
		for k := range rank {
			dst := modes.RawRowView(k)
			for j, v := range row(b.Modes, k)[cells.From:cells.To] {
				dst[j] = float64(v)
			}
		}
		return modes
	}

	grams := make([]*mat.Dense, len(batches))
	parallel.Each(len(batches), func(worker, i int) {
		modes, roots := inDouble(worker, batches[i]), make([]float64, batches[i].Len())
		vmath.Sqrt(roots, b.Weights[batches[i].From:batches[i].To])
		for k := range rank {
			floats.Mul(modes.RawRowView(k), roots)
		}
		grams[i] = linalg.Product(modes, modes.T())
	})
	gram := mat.NewDense(rank, rank, nil)
	for _, part := range grams {
		gram.Add(gram, part)
	}
	var factor linalg.Cholesky
	if err := factor.FactorJittered(gram); err != nil {
		return fmt.Errorf("pod: %w", err)
	}

	parallel.Each(len(batches), func(worker, i int) {
		solved := inDouble(worker, batches[i])
		factor.Forward(solved)
		for k := range rank {
			dst := row(b.Modes, k)[batches[i].From:]
			for j, v := range solved.RawRowView(k) {
				dst[j] = float32(v)
			}
		}
	})
	return nil
}
