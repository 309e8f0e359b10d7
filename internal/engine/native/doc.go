// Package native is the back end that compiles a plan's scalar steps to machine
// code: recurrences, the right-hand sides of differential equations, and the
// whole of a small program. The other steps stay on the vector kernels.
//
// A step becomes statements over slots (statement.go). Those that repeat are
// rolled into loops (loop.go), each straight stretch is expanded to primitives
// (block.go, function.go) and given registers (registers.go), and one file for
// each processor encodes them.
//
// The code calls nothing, uses no stack, and leaves alone the registers that Go
// reserves. Go cannot stop a goroutine inside it, so each call is kept short.
package native
