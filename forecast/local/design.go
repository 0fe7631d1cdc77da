package local

import (
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/tile"
)

// The first running sum is of shortestSum steps, and each further one is sumGrowth times as long.
const (
	shortestSum = 6
	sumGrowth   = 3
	mostSums    = 3

	// LongestSum is the length of the last running sum: about a year of weeks.
	LongestSum = shortestSum * sumGrowth * sumGrowth
)

const (
	// ringRadius is in cells. On a 0.25° grid the ring lies outside a typical eddy.
	ringRadius = 3
	ringCells  = 8
)

// ring holds the cells around one, at ringRadius.
var ring = slices.Concat(cross(ringRadius), []tile.Offset{
	{Rows: -ringRadius, Cols: -ringRadius}, {Rows: -ringRadius, Cols: ringRadius},
	{Rows: ringRadius, Cols: -ringRadius}, {Rows: ringRadius, Cols: ringRadius},
})

// neighbours are the cells whose newest values tell what is drifting in.
var neighbours = slices.Concat(cross(1), cross(ringRadius), cross(tile.Reach))

// latticeNeighbours are the places at which the lattice's tendency is compared with a cell's own.
var latticeNeighbours = cross(latticeSpacing / 2)

func cross(arm int) []tile.Offset {
	return []tile.Offset{{Rows: -arm}, {Cols: -arm}, {Cols: arm}, {Rows: arm}}
}

// A design says which features describe a cell at an init. They are, in order:
//
//   - for the step mean and then each newest sample, its value and its change since
//     the last step, at three scales: the cell itself; the ring of cells around it,
//     which tells eddies from larger anomalies; and the lattice, which is the scale
//     of weather. The cell's and the ring's step means have running sums too;
//   - the newest values of its neighbours;
//   - with samples, their variability on the lattice, and their tendency here and in four directions.
type design struct {
	samples int
	sums    int
}

// RunningSums returns how many running sums a record of so many steps can support. In a
// short one the climatology has taken the slow changes, and long sums would learn their absence.
func RunningSums(step field.Step, steps int) int {
	const stepsForTwo, stepsForThree, yearsForThree = 100, 200, 5
	switch {
	case steps >= max(stepsForThree, yearsForThree*step.PerYear()):
		return mostSums
	case steps >= stepsForTwo:
		return 2
	default:
		return 1
	}
}

// Features returns the most that a cell can have.
func Features() int { return len(design{samples: field.NewestSamples, sums: mostSums}.features()) }

// A feature is what fitting needs to know of one.
type feature struct {
	// level is its value where the anomaly is 1 everywhere and always.
	level float32
	// penalty is its ridge, as a number of steps in which it had no effect.
	penalty float64
}

func (d design) features() []feature {
	const (
		contrastPenalty = 2
		sumPenalty      = 50 // a record says far less about what changes slowly
	)
	value := []feature{{level: 1}}
	contrasts := func(count int) []feature { return slices.Repeat([]feature{{penalty: contrastPenalty}}, count) }
	var ownSums, ringSums []feature
	for length := float32(shortestSum); len(ownSums) < d.sums; length *= sumGrowth {
		ownSums = append(ownSums, feature{level: length, penalty: sumPenalty})
		ringSums = append(ringSums, feature{penalty: sumPenalty})
	}
	features := slices.Concat(value, contrasts(1), ownSums, contrasts(2), ringSums, contrasts(2))
	for range d.samples {
		features = slices.Concat(features, value, contrasts(5))
	}
	features = append(features, contrasts(len(neighbours))...)
	if d.samples > 0 {
		features = append(features, contrasts(2+len(latticeNeighbours))...)
	}
	return features
}
