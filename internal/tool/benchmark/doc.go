// Package benchmark times whole runs of the occam command. docs/performance.md has the figures.
//
//	go test ./internal/tool/benchmark -bench . -benchtime 1x -timeout 0
package benchmark
