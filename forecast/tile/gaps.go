package tile

import (
	"slices"

	"github.com/forecastd/forecastd/field"
)

// Gaps lists the ascending steps at which a cell has no value. It must not be changed.
type Gaps []int32

// Within returns the gaps among steps [from, to).
func (g Gaps) Within(from, to int) Gaps {
	first, _ := slices.BinarySearch(g, int32(from))
	last, _ := slices.BinarySearch(g, int32(to))
	return g[first:max(first, last)]
}

// Trim returns some steps without the gaps at either end of them.
func (g Gaps) Trim(steps field.Span) field.Span {
	g = g.Within(steps.From, steps.To)
	for ; len(g) > 0 && int(g[0]) == steps.From; g = g[1:] {
		steps.From++
	}
	for ; len(g) > 0 && int(g[len(g)-1]) == steps.To-1; g = g[:len(g)-1] {
		steps.To--
	}
	return steps
}

// Clear zeroes the gaps of a series that starts at step from.
func (g Gaps) Clear(series []float32, from int) {
	first, _ := slices.BinarySearch(g, int32(from))
	for _, gap := range g[first:] {
		if int(gap)-from >= len(series) {
			return
		}
		series[int(gap)-from] = 0
	}
}

// ClearUnverified zeroes a series by init, which starts at step from, where the init or the step at the lead is a gap.
func (g Gaps) ClearUnverified(series []float32, from, lead int) {
	g.Clear(series, from)
	g.Clear(series, from+lead)
}

// Shared reports whether two cells share one list. Neighbours with equal gaps mostly do.
func (g Gaps) Shared(other Gaps) bool {
	return len(g) == len(other) && (len(g) == 0 || &g[0] == &other[0])
}
