//go:build purego || !unix || !(amd64 || arm64)

package native

import (
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/interp"
)

// Best returns the interpreter, since this build emits no machine code.
func Best() backend.Backend { return interp.Backend{} }
