//go:build unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// A read of a pipe that stays open heeds no context, as some long steps do not.
func TestInterruptEndsWorkThatCannotBeCancelled(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		folder := t.TempDir()
		pipe := filepath.Join(folder, "rows.csv")
		must(0, syscall.Mkfifo(pipe, 0o600))
		command := exec.CommandContext(t.Context(), "occam", "fit", "ols", "y ~ x", pipe, "-o", filepath.Join(folder, "m.occam"))
		must(0, command.Start())
		writer := must(os.OpenFile(pipe, os.O_WRONLY, 0)) // which waits until occam reads
		must(0, command.Process.Signal(signal))
		_, _ = command.Wait(), writer.Close()
		if status, files := command.ProcessState.ExitCode(), must(os.ReadDir(folder)); status != exitInterrupted || len(files) != 1 {
			t.Errorf("after %v the status is %d, and the folder holds %v", signal, status, files)
		}
	}
}
