package cli

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The jobs whose inputs are small are in oversized.txtar.
func TestOversizedTablesAreRefused(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "200MiB")
	var levels, wide strings.Builder
	levels.WriteString("y,g,k\n")
	for i := range 4000 {
		fmt.Fprintf(&levels, "%d,g%d,k%d\n", i%11, i%2000, i%7)
	}
	for row := range 5 {
		for j := range 20_000 {
			if row == 0 {
				fmt.Fprintf(&wide, "x%d,", j)
			} else {
				fmt.Fprintf(&wide, "%d,", (row*row+j)%17)
			}
		}
		wide.WriteString("\n")
	}
	zip := func(text string) string {
		var b bytes.Buffer
		w := gzip.NewWriter(&b)
		_, _ = w.Write([]byte(text))
		_ = w.Close()
		return b.String()
	}
	columns := strings.ReplaceAll(wide.String(), ",\n", "\n")
	refused := regexp.MustCompile(`needs [0-9.e+]+ .iB of memory, over the limit of 200 MiB`)
	for _, c := range [][3]string{
		{"formula", "y ~ (g | k)", levels.String()},
		{"formula", "x0 ~ .", columns},
		{"ols", "x0 ~ .", columns},
		{"basis", "x0 ~ .", columns},
		{"mixture", "~ .", columns},
		{"ols", "y ~ x", zip("y,x\n") + strings.Repeat(zip(strings.Repeat("1,2\n", 100_000)), 1000)},
	} {
		path := filepath.Join(t.TempDir(), "table")
		if err := os.WriteFile(path, []byte(c[2]), 0o600); err != nil {
			t.Fatal(err)
		}
		command := exec.Command("occam", "fit", c[0], c[1], path)
		if out, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != exitFailed || !refused.Match(out) {
			t.Errorf("%s exits with %v: %.500s", command, command.ProcessState, out)
		}
	}
}
