//go:build !purego && unix && (amd64 || arm64)

package native

import "github.com/occam-bayes/occam/internal/engine/backend"

// Watched returns the back end, with a function that sees its code first and may refuse to map it.
func Watched(see func(code []byte) error) backend.Backend {
	return compiler{func(code []byte) ([]byte, error) {
		if err := see(code); err != nil {
			return nil, err
		}
		mapped, err := mapCode(code)
		LastMapped = mapped
		return mapped, err
	}, maxCode}
}

// Limited returns the back end with room for only so many bytes of code.
func Limited(bytes int) backend.Backend { return compiler{mapCode, bytes} }

// LastMapped is the executable memory that a Watched back end made last.
var LastMapped []byte
