package verify

import "math"

// A Shape turns a latent Gaussian into the values that a quantity can take. It censors them at its
// bounds, so that a bound itself has a probability. The zero Shape is that of a plain Gaussian.
type Shape struct {
	Min, Max float64 // either may be infinite
	// Skewed makes a value Min + max(0, latent)². It needs a finite Min, and an infinite Max.
	Skewed bool
}

// IsPlain reports whether the shape is the zero one.
func (s Shape) IsPlain() bool { return s == Shape{} }

// Bounds returns the least and the greatest value, which are infinite where there is none.
func (s Shape) Bounds() (least, greatest float64) {
	if s.IsPlain() {
		return math.Inf(-1), math.Inf(1)
	}
	return s.Min, s.Max
}

// Value returns the value of a latent one. It never falls as that rises.
func (s Shape) Value(latent float64) float64 {
	if s.Skewed {
		root := max(0, latent)
		return s.Min + root*root
	}
	return s.clamp(latent)
}

// latent is the inverse of Value, between the bounds.
func (s Shape) latent(value float64) float64 {
	if s.Skewed {
		return math.Sqrt(value - s.Min)
	}
	return value
}

func (s Shape) clamp(value float64) float64 {
	least, greatest := s.Bounds()
	switch {
	case value < least:
		return least
	case value > greatest:
		return greatest
	default:
		return value
	}
}

// Sum returns the value of an anomaly from some base. One that is a bound but for rounding is that bound.
func (s Shape) Sum(base, anomaly float32) float64 {
	switch {
	case s.IsPlain():
		return float64(base + anomaly)
	case height(base, anomaly, float32(s.Min)) == 0:
		return s.Min
	case height(base, anomaly, float32(s.Max)) == 0:
		return s.Max
	default:
		return float64(base + anomaly)
	}
}

// height returns by how much the value of an anomaly from some base exceeds a bound, or zero if that is only rounding.
func height(base, anomaly, bound float32) float32 {
	const rounding = 4e-6 // some sixty of float32's
	excess := base + anomaly - bound
	if math.Abs(float64(excess)) <= rounding*(math.Abs(float64(base))+math.Abs(float64(anomaly))) {
		return 0
	}
	return excess
}

// Limit returns the nearest mean and standard deviation that the shape allows. A mean on a bound has no spread.
func (s Shape) Limit(mean, spread float64) (float64, float64) {
	if s.IsPlain() {
		return mean, spread
	}
	below, above := mean-s.Min, s.Max-mean
	switch {
	case below <= 0:
		return s.Min, 0 * spread // NaN stays so
	case above <= 0:
		return s.Max, 0 * spread
	}
	if widest := below / leastDistance; spread > widest {
		spread = widest
	}
	if widest := above / leastDistance; spread > widest {
		spread = widest
	}
	if widest := below * above / (leastBalanced * leastBalanced); spread*spread > widest {
		spread = math.Sqrt(widest)
	}
	return mean, spread
}

// Shapes holds those of a grid's cells: none if all are plain, one if all are alike, and otherwise one for each cell.
type Shapes []Shape

// At returns the shape of a cell, by its index in the grid.
func (s Shapes) At(index int) Shape {
	switch {
	case len(s) == 1:
		return s[0]
	case index < len(s):
		return s[index]
	default:
		return Shape{}
	}
}
