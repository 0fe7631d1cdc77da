package regrid

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/forecastd/forecastd/field"
)

const (
	// sliver is the share of a cell below which an overlap is only rounding, and must not carry sea onto land.
	sliver = 0.01
	// leastCover is the share of a target cell that the source must cover: a half, less rounding.
	leastCover = 0.49
	// cornerReach is a squared distance, as a share of a cell's squared diagonal. Its corners are at a quarter.
	cornerReach = 0.3
	// leastDistance, squared, keeps the weight of a cell that coincides with the target finite.
	leastDistance = 1e-14
)

// onto maps the view to another grid. Cells that it does not reach stay missing.
func (v *view) onto(target *field.Grid) (*Map, error) {
	weights := v.byDistance
	if v.grid.Kind == field.Regular && target.Kind == field.Regular {
		weights = v.byOverlap
	}
	m := v.combine(target, weights(target))
	if len(m.runs) == 0 {
		return nil, fmt.Errorf("its grid, %v, covers no cell of the stream's, %v", v.grid, target)
	}
	return m, nil
}

// byOverlap weights each source cell by the area that it shares with the target cell.
func (v *view) byOverlap(target *field.Grid) func(int, func(int, float64)) {
	rows := overlaps(v.grid.Lat, target.Lat, []float64{0}, func(lat float64) float64 { return math.Sin(max(-90, min(lat, 90)) * radian) })
	cols := overlaps(v.grid.Lon, target.Lon, []float64{-360, 0, 360}, func(lon float64) float64 { return lon })
	return func(cell int, add func(int, float64)) {
		for _, row := range rows[cell/target.Cols] {
			for _, col := range cols[cell%target.Cols] {
				add(row.index*v.grid.Cols+col.index, row.value*col.value)
			}
		}
	}
}

// overlaps lists the measure that each target interval shares with each source interval.
// One that is less than half covered shares none.
func overlaps(source, target, turns []float64, measure func(float64) float64) [][]tick {
	from, to := edges(source), edges(target)
	shared := make([][]tick, len(target))
	for i := range target {
		covered := 0.0
		for _, turn := range turns {
			low, high := to[i]+turn, to[i+1]+turn
			first, _ := slices.BinarySearch(from, low)
			for j := max(0, first-1); j < len(source) && from[j] < high; j++ {
				a, b := max(low, from[j]), min(high, from[j+1])
				if b-a > sliver*min(high-low, from[j+1]-from[j]) {
					shared[i] = append(shared[i], tick{measure(b) - measure(a), j})
					covered += b - a
				}
			}
		}
		if covered < leastCover*(to[i+1]-to[i]) {
			shared[i] = nil
		}
	}
	return shared
}

// byDistance takes the area mean of the source cells within a target cell if there are
// several, and otherwise weights the nearest four by inverse squared distance.
func (v *view) byDistance(target *field.Grid) func(int, func(int, float64)) {
	const neighbours = 4
	from, to := points(v.grid), points(target)
	// The tree's points carry their cell as a fourth number, past their length, where it adds no distance.
	sites := make(kdtree.Points, len(from))
	for cell, p := range from {
		sites[cell] = kdtree.Point{p.X, p.Y, p.Z, float64(cell)}[:3]
	}
	tree := kdtree.New(sites, false)
	cellOf := func(found kdtree.ComparableDist) int { return int(found.Comparable.(kdtree.Point)[:4][3]) }
	search := func(keeper kdtree.Keeper, p r3.Vec) { tree.NearestSet(keeper, kdtree.Point{p.X, p.Y, p.Z}) }

	return func(cell int, add func(int, float64)) {
		if !target.HasPosition(cell) {
			return
		}
		along, across := sides(target, to, cell)
		area := r3.Norm(r3.Cross(along, across))
		within := kdtree.NewDistKeeper(area / math.Pi)
		search(within, to[cell])
		if len(within.Heap) >= neighbours {
			for _, found := range within.Heap {
				add(cellOf(found), v.grid.Weight(cellOf(found)))
			}
			return
		}
		nearest := kdtree.NewNKeeper(neighbours)
		search(nearest, to[cell])
		if nearest.Heap[0].Dist > max(area/math.Pi, v.reach(from, cellOf(nearest.Heap[0]))) {
			return
		}
		for _, found := range nearest.Heap {
			add(cellOf(found), 1/(found.Dist+leastDistance))
			if v.grid.Kind == field.Stations {
				return
			}
		}
	}
}

// reach returns the squared distance from a cell's centre to a little past its corners.
func (v *view) reach(centres []r3.Vec, cell int) float64 {
	if v.grid.Kind == field.Stations {
		const near = 0.01 * radian
		return near * near
	}
	along, across := sides(v.grid, centres, cell)
	return cornerReach * (r3.Norm2(along) + r3.Norm2(across))
}
