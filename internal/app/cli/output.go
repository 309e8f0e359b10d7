package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/vbauerster/cupwriter"

	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/show/render"
)

// jsonFlag adds --json, which sets a.json.
func (a *app) jsonFlag(c *cobra.Command) {
	c.Flags().BoolVar(&a.json, "json", false, "print one JSON document, at full precision")
}

// printJSON prints a command's result. Use fit.Number for what may not be finite.
func (a *app) printJSON(result any) error {
	return a.harmless("", func(w io.Writer) error { // JSON escapes only some control characters
		out := json.NewEncoder(w)
		out.SetEscapeHTML(false)
		if isTerminal(a.stdout) {
			out.SetIndent("", "  ")
		}
		return out.Encode(result)
	})(a.stdout)
}

func (a *app) warn(warnings ...string) {
	for _, w := range warnings {
		fmt.Fprintln(a.stderr, a.style(a.stderr).Caution("warning:"), spell.Lines(w))
	}
}

// emit writes a result to a file, or to standard output if path is "" or "-".
func (a *app) emit(path string, write func(io.Writer) error) error {
	if path != "" && path != "-" {
		return safefile.Write(path, write, a.inputs...)
	}
	w := bufio.NewWriter(a.stdout)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}

// harmless keeps users' text from steering the terminal, if the output goes to one.
func (a *app) harmless(output string, write func(io.Writer) error) func(io.Writer) error {
	terminal := isTerminal(a.stdout)
	if output != "" && output != "-" { // which may be /dev/stdout or /dev/tty
		info, err := os.Stat(output)
		terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	if !terminal {
		return write
	}
	return func(w io.Writer) error {
		var text strings.Builder
		if err := write(&text); err != nil {
			return err
		}
		_, err := io.WriteString(w, spell.Lines(text.String()))
		return err
	}
}

func isTerminal(w io.Writer) bool { return cupwriter.New(w, false).IsTerminal() }

func (a *app) style(w io.Writer) render.Style {
	return render.Style{Colour: isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// hasExtension reports whether path ends in one of the extensions, in any case.
func hasExtension(path string, extensions ...string) bool {
	return slices.ContainsFunc(extensions, func(e string) bool { return strings.HasSuffix(strings.ToLower(path), e) })
}
