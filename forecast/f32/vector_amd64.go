//go:build !noasm

package f32

import "golang.org/x/sys/cpu"

// useAVX2 is read by the assembly.
var useAVX2 = cpu.X86.HasAVX2 //nolint:unused // see above

// Without this assembly and that of verify and vmath, a global backfill takes about twice as long.

// Each of these does a prefix of dst and returns its length.

//go:noescape
func addScaledFast(dst, x, y []float32, scale float32) int

//go:noescape
func combineFast(dst []float32, terms []term) int

//go:noescape
func andFast(dst, x []float32, mask uint32) int

//go:noescape
func mulFast(dst, x, y []float32) int

//go:noescape
func rootOfRatioFast(dst, x, y []float32) int

// transposeFast does a prefix of the columns of eight rows, and returns its length.
//
//go:noescape
func transposeFast(dst, src []float32, dstStride, srcStride, columns int) int
