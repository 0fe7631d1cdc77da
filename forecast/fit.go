package forecast

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/bounds"
	"github.com/forecastd/forecastd/forecast/climatology"
	"github.com/forecastd/forecastd/forecast/engine"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/predictors"
	"github.com/forecastd/forecastd/forecast/spread"
	"github.com/forecastd/forecastd/verify"
)

// historyBytes bounds the memory that holds a history; zero for the default. Tests lower it.
var historyBytes int

// A Fit is the baselines and models as trained on one period. It is tied to dates
// and not to positions, so its history may grow at either end. It is safe for concurrent use.
type Fit struct {
	layout      engine.Layout
	predictors  []*predictors.Reducer
	explanation Explanation
	// trainedSteps is how many observed steps the models learned from. The climate may be of more.
	trainedSteps int
	// outsideStarts is the same for each other system, by name.
	outsideStarts map[string]int

	bounds   *bounds.Bounds // nil in a fit from before there were any
	climate  *climatology.Climate
	errors   *spread.Errors
	methods  []method
	failures map[string]string
}

// A method is a fitted model or baseline.
type method struct {
	name   string
	mean   engine.Predictor
	spread engine.Predictor // nil if it has none
}

// repeats reports whether two models make the same forecasts, as the kernel and a blend that has kept its prior weights do.
func (m method) repeats(other method, leads int) bool {
	return !IsBaseline(m.name) && engine.AreEqualSums(m.mean, other.mean, leads) && reflect.DeepEqual(m.spread, other.spread)
}

// Methods names the models that could be fitted, in the order of the settings, and then the [Baselines].
func (f *Fit) Methods() []string {
	var names []string
	for _, m := range f.methods {
		names = append(names, m.name)
	}
	return names
}

// Failures tells, by name, why models could not be fitted. They make no forecasts.
func (f *Fit) Failures() map[string]string { return maps.Clone(f.failures) }

// Leads returns how many steps ahead it forecasts.
func (f *Fit) Leads() int { return f.climate.Leads() }

// A Weight is that of one member of a blend at one lead.
type Weight struct {
	Method, Member string
	Lead           int
	Weight         float64
}

// Weights lists the weights of every blend.
func (f *Fit) Weights() []Weight {
	var list []Weight
	for _, m := range f.methods {
		blended, ok := m.mean.(engine.Weighted)
		if !ok {
			continue
		}
		members, byLead := blended.Weights()
		for i, weights := range byLead {
			for member, weight := range weights {
				list = append(list, Weight{Method: m.name, Member: members[member], Lead: i + 1, Weight: weight})
			}
		}
	}
	return list
}

// Cells returns the mask: the ascending cells of the grid that are forecast.
func (f *Fit) Cells() []int { return slices.Clone(f.layout.Mask) }

// Shapes returns the cells' shapes, which turn a forecast's mean and spread into its distribution.
func (f *Fit) Shapes() verify.Shapes {
	if f.bounds == nil {
		return nil
	}
	return slices.Clone(f.bounds.Shapes)
}

// Climatology returns the climatology baseline's field for the step that holds a time.
func (f *Fit) Climatology(at time.Time) []float32 {
	middle := field.Axis{Step: f.layout.Step, Start: at}.Middle(0)
	values := f32.New(len(f.layout.Mask), 1)
	f32.Mul(values, 1, f.climate.Curves, climatology.Basis(f.layout.Origin)([]float64{middle}), 0)
	whole := missingField(f.layout.GridCells)
	for cell, index := range f.layout.Mask {
		whole[index] = f.layout.UnitAt(cell) * values.Data[cell]
	}
	return whole
}

func missingField(cells int) []float32 { return slices.Repeat([]float32{field.Missing}, cells) }
