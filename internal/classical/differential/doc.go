// Package differential holds the classical kinds to R and scikit-learn on random
// problems. Its test reads a recorded sample. For a full run, which needs both peers:
//
//	python internal/classical/differential/problems.py 100 > /tmp/problems.jsonl
//	OCCAM_PROBLEMS=/tmp/problems.jsonl go test -v ./internal/classical/differential
package differential
