//go:build unix

package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEscapeCodesStayTextOnADevice(t *testing.T) {
	const cell = "a\x1b[31m\u009b2Jb\n"
	a := &app{stdout: io.Discard}
	for output, want := range map[string]string{os.DevNull: "a\ufffd[31m\ufffd2Jb\n", "": cell, filepath.Join(t.TempDir(), "out.csv"): cell} {
		var got strings.Builder
		err := a.harmless(output, func(w io.Writer) error {
			_, err := io.WriteString(w, cell)
			return err
		})(&got)
		if err != nil || got.String() != want {
			t.Errorf("to %q: %q, %v; want %q", output, got.String(), err, want)
		}
	}
}
