//go:build !amd64 || noasm

package verify

func scoreFast([]Sums, *Cells, *gaussians, int) int { return 0 }
