//go:build !amd64 || noasm

package vmath

import "gonum.org/v1/gonum/blas/blas64"

func combineFast(_ []float64, _ float64, _, _ []float64, _ float64, _ []float64) int { return 0 }

func standardizeFast(_, _, _, _ []float32) int               { return 0 }
func meansOfRunsFast(_, _ []float32, _ []Run, _ []int32) int { return 0 }
func addMomentsFast(_, _ []float64, _, _ []float32) int      { return 0 }

func reciprocalFast(_, _ []float64) int           { return 0 }
func affineFast(_, _ []float64, _, _ float64) int { return 0 }
func expFast(_, _ []float64) int                  { return 0 }
func logFast(_, _ []float64) int                  { return 0 }
func sqrtFast(_, _ []float64) int                 { return 0 }
func stepFast(_, _ []float64) int                 { return 0 }
func sinCosPiFast(_, _, _ []float64) int          { return 0 }
func distancesFast(_, _, _ blas64.General) bool   { return false }
