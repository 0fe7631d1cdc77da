// Package regrid carries fields from a file's grid to a stream's: into one orientation,
// cropped, masked, and then coarsened or mapped onto another grid.
package regrid

import (
	"fmt"
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/internal/numeric/vmath"
)

// A Recipe says how to make a stream's grid. The zero value only orients.
type Recipe struct {
	Box     *field.Box
	Mask    *Mask
	Coarsen int         // cells along each side of a block
	Onto    *field.Grid // takes the place of Coarsen
}

// A Mask tells which cells to keep of a grid that is already oriented and cropped.
type Mask struct {
	Grid *field.Grid
	Keep []bool
}

// A Map applies a recipe to the fields of one grid. It is safe for concurrent use.
type Map struct {
	Grid *field.Grid // of the result

	// Each cell of the result is a copy of one source cell, or none if that is negative,
	picks []int32
	// or the weighted mean of the runs from its predecessor's end to its own.
	ends []int32
	runs []vmath.Run
}

// New prepares a recipe for fields on a grid in any orientation.
func New(native *field.Grid, recipe Recipe) (*Map, error) {
	if native.IsSeries() {
		return mapSeries(native, recipe)
	}
	v, err := orient(native, recipe.Box)
	if err != nil {
		return nil, err
	}
	if mask := recipe.Mask; mask != nil {
		if !Same(mask.Grid, v.grid) {
			return nil, fmt.Errorf("its grid is %v, and the mask's is %v", v.grid, mask.Grid)
		}
		for cell, keep := range mask.Keep {
			if !keep {
				v.cells[cell] = dropped
			}
		}
	}
	switch {
	case recipe.Onto != nil && Same(recipe.Onto, v.grid):
		v.grid = recipe.Onto
	case recipe.Onto != nil:
		return v.onto(recipe.Onto)
	case recipe.Coarsen > 1:
		return v.coarsen(recipe.Coarsen)
	}
	for cell, source := range v.cells {
		if int(source) != cell || len(v.cells) != native.Cells() {
			return &Map{Grid: v.grid, picks: v.cells}, nil
		}
	}
	return &Map{Grid: v.grid}, nil
}

// IsIdentity reports whether fields need no change.
func (m *Map) IsIdentity() bool { return m.picks == nil && m.ends == nil }

// Apply fills dst from src. A mean is taken over the cells that have a value.
func (m *Map) Apply(dst, src []float32) {
	if m.IsIdentity() {
		copy(dst, src)
	}
	for cell, source := range m.picks {
		if source == dropped {
			dst[cell] = field.Missing
		} else {
			dst[cell] = src[source]
		}
	}
	vmath.MeansOfRuns32(dst, src, m.runs, m.ends)
}

// combine returns the map onto grid whose cells are means of the view's, with the weights that each names.
func (v *view) combine(grid *field.Grid, each func(cell int, add func(source int, weight float64))) *Map {
	m := &Map{Grid: grid, ends: make([]int32, grid.Cells())}
	begin := 0
	add := func(source int, weight float64) {
		cell := v.cells[source]
		last := len(m.runs) - 1
		switch {
		case cell == dropped || !(weight > 0):
		case last >= begin && m.runs[last].End == cell && m.runs[last].Weight == float32(weight):
			m.runs[last].End++
		default:
			m.runs = append(m.runs, vmath.Run{First: cell, End: cell + 1, Weight: float32(weight)})
		}
	}
	for cell := range m.ends {
		begin = len(m.runs)
		each(cell, add)
		m.ends[cell] = int32(len(m.runs))
		if cell == 0 { // most cells have about as many, and growing step by step would take five times the memory
			m.runs = slices.Grow(m.runs, min(len(m.runs)*len(m.ends), len(v.cells)))
		}
	}
	return m
}
