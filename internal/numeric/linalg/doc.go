// Package linalg holds the project's matrix products and factorizations.
//
// With cgo they run on OpenBLAS, and without it on gonum's own BLAS. gonum itself is left as the host
// program set it up, so mat.Dense.Mul and the functions of blas64 are many times slower than [Product],
// [Gemm] and the others here, and suit small matrices only.
//
// Matrices are row-major. A symmetric matrix is a square mat.Dense of which only the lower triangle is
// read. Factorizations and solves work in place, so that the largest problem needs one matrix.
//
// # Threads
//
// Everything is safe for concurrent use. By default OpenBLAS runs with whatever threads the host program
// gave it, except while package parallel has the processors. They spin when idle, so a program that owns
// its process calls [ConfigureProcess], which replaces them with goroutines.
package linalg
