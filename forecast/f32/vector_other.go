//go:build !amd64 || noasm

package f32

func addScaledFast(_, _, _ []float32, _ float32) int { return 0 }
func combineFast([]float32, []term) int              { return 0 }
func andFast(_, _ []float32, _ uint32) int           { return 0 }
func mulFast(_, _, _ []float32) int                  { return 0 }
func rootOfRatioFast(_, _, _ []float32) int          { return 0 }
func transposeFast(_, _ []float32, _, _, _ int) int  { return 0 }
