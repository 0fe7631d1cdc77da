package tile

import (
	"cmp"
	"math"
	"slices"

	"github.com/forecastd/forecastd/field"
)

// A Mesh is the cells of a grid that are forecast. In the forecast packages a cell is
// a position in the mask, and an index is a position in the grid.
type Mesh struct {
	Grid  *field.Grid
	Mask  []int     // the index of each cell, ascending
	Area  []float32 // of each cell, in the grid's units
	Share []float32 // of each cell in the whole area

	cellAt  []int32 // by index; -1 off the mask
	wraps   bool    // the last column lies beside the first
	sampled bool    // only the cells that have a share are learned from
}

// NewMesh returns the mesh of some ascending indexes of a grid.
func NewMesh(grid *field.Grid, mask []int) *Mesh {
	m := &Mesh{Grid: grid, Mask: mask, cellAt: slices.Repeat([]int32{-1}, grid.Cells())}
	var total float64
	for cell, index := range mask {
		m.cellAt[index] = int32(cell)
		m.Area = append(m.Area, float32(max(0, grid.Weight(index))))
		total += float64(m.Area[cell])
	}
	for _, area := range m.Area {
		m.Share = append(m.Share, float32(float64(area)/total))
	}
	if grid.Kind == field.Regular && grid.Cols > 1 {
		spacing := (grid.Lon[grid.Cols-1] - grid.Lon[0]) / float64(grid.Cols-1)
		m.wraps = math.Abs(spacing*float64(grid.Cols)-360) < spacing/2
	}
	return m
}

// Cells returns the number of cells.
func (m *Mesh) Cells() int { return len(m.Mask) }

// ShareOf returns that of some cells together.
func (m *Mesh) ShareOf(cells []int) (share float64) {
	for _, cell := range cells {
		share += float64(m.Share[cell])
	}
	return share
}

// Mean returns the area mean of a value over some cells, or zero if they have no area.
func (m *Mesh) Mean(cells []int, value func(cell int) float64) float64 {
	var sum float64
	for _, cell := range cells {
		sum += float64(m.Share[cell]) * value(cell)
	}
	return sum / cmp.Or(m.ShareOf(cells), 1)
}

// skips reports whether a run of cells is outside the sample that is learned from.
func (m *Mesh) skips(cells field.Span) bool {
	return m.sampled && slices.Max(m.Share[cells.From:cells.To]) == 0
}

// SampleCells picks at most count ascending cells, spread over those that have a share of the area.
func (m *Mesh) SampleCells(count int) []int {
	var counted []int
	for cell, share := range m.Share {
		if share > 0 {
			counted = append(counted, cell)
		}
	}
	picks := Sample(len(counted), count)
	for i, pick := range picks {
		picks[i] = counted[pick]
	}
	return picks
}

// An Offset leads from one cell to another, in rows and columns of the grid.
type Offset struct{ Rows, Cols int }

// Neighbour returns the cell at an offset from another, if there is one. Stations have no neighbours.
func (m *Mesh) Neighbour(cell int, o Offset) (neighbour int, ok bool) {
	g := m.Grid
	row := m.Mask[cell]/g.Cols + o.Rows
	col := m.Mask[cell]%g.Cols + o.Cols
	if m.wraps {
		col = (col%g.Cols + g.Cols) % g.Cols
	}
	if g.Kind == field.Stations || row < 0 || row >= g.Rows || col < 0 || col >= g.Cols {
		return 0, false
	}
	neighbour = int(m.cellAt[row*g.Cols+col])
	return neighbour, neighbour >= 0
}

// withNeighbours widens a run of cells, by whole tiles, to hold all those within [Reach] rows of it.
func (m *Mesh) withNeighbours(cells field.Span) field.Span {
	if m.Grid.Kind == field.Stations {
		return cells
	}
	cols := m.Grid.Cols
	from, _ := slices.BinarySearch(m.Mask, (m.Mask[cells.From]/cols-Reach)*cols)
	to, _ := slices.BinarySearch(m.Mask, (m.Mask[cells.To-1]/cols+Reach+1)*cols)
	return field.Span{From: from / Cells * Cells, To: min(m.Cells(), (to+Cells-1)/Cells*Cells)}
}

// Sample picks at most count of n positions, ascending. It takes one from each of count
// equal runs, and irregularly, so that they do not line up with columns or seasons.
func Sample(n, count int) []int {
	picks := make([]int, min(n, count))
	for i := range picks {
		from, to := i*n/len(picks), (i+1)*n/len(picks)
		_, share := math.Modf(float64(i) * math.Phi)
		picks[i] = from + int(share*float64(to-from))
	}
	return picks
}
