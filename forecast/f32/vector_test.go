package f32

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// The lengths cross every boundary between wide registers, narrow ones and the Go that finishes.
func TestSeriesAreRoundedAlikeAtEveryLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sum Combination
	for n := range 80 {
		x, y, z := noise(random, n+1), noise(random, n+1), noise(random, n+1)
		combined, sizes, scaled := slices.Clone(z), slices.Clone(z), slices.Clone(z)
		sum.Add(1, combined)
		sum.Add(0.3, x)
		sum.Add(-7, y)
		sum.Flush(combined[:n])
		AbsTo(sizes[:n], x)
		Scale(scaled[:n], 0.3)
		for i := range n {
			want := [...]float32{z[i] + float32(0.3*x[i]) + float32(-7*y[i]), float32(math.Abs(float64(x[i]))), 0.3 * z[i]}
			if got := [...]float32{combined[i], sizes[i], scaled[i]}; got != want {
				t.Fatalf("element %d of %d: got %v, want %v", i, n, got, want)
			}
		}
		if combined[n] != z[n] || sizes[n] != z[n] || scaled[n] != z[n] {
			t.Fatalf("the element after %d was changed", n)
		}
	}
}

func TestRootOfRatio(t *testing.T) {
	// Twice, so that each case is met by the assembly and by the Go that finishes.
	dst, x, y := slices.Repeat([]float32{2, 0, 0, 1, 3, 4}, 2), slices.Repeat([]float32{9, 0, 1, -1, 0, 1}, 2), slices.Repeat([]float32{2, 0, 0, 1, 1, 16}, 2)
	if RootOfRatio(dst, x, y); !slices.Equal(dst, slices.Repeat([]float32{3, 0, 0, 0, 0, 0.5}, 2)) {
		t.Errorf("got %v", dst)
	}
}

func TestTransposeFillsItsViewAndNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		rows, cols := random.IntN(27), random.IntN(15)
		src, whole := FromRow(noise(random, 30*20), 30).SliceRows(1, 1+rows).SliceCols(2, 2+cols), New(cols+1, rows+3)
		Transpose(whole.SliceRows(0, cols).SliceCols(1, 1+rows), src)
		for j := range whole.Rows {
			for i, got := range whole.Row(j) {
				var want float32
				if j < cols && 1 <= i && i <= rows {
					want = src.Row(i - 1)[j]
				}
				if got != want {
					t.Fatalf("%d × %d: got %g at row %d and column %d, want %g", rows, cols, got, j, i, want)
				}
			}
		}
	}
}

func TestACombinationOfNothingIsZero(t *testing.T) {
	dst := []float32{1, 2}
	if new(Combination).Flush(dst); !slices.Equal(dst, []float32{0, 0}) {
		t.Errorf("got %v", dst)
	}
}
