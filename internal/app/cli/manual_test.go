package cli

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/stan/library"
)

var update = flag.Bool("update", false, "write the generated pages of the manual")

func generated(t *testing.T, page, text string) {
	path := filepath.Join("..", "..", "..", "docs", page)
	text = "<!-- Written by: go test ./internal/app/cli -run Page -update -->\n\n" + text
	if *update {
		reftest.Must(0, os.WriteFile(path, []byte(text), 0o666))
	} else if old, _ := os.ReadFile(path); string(old) != text {
		t.Errorf("docs/%s is out of date; run go test ./internal/app/cli -run Page -update", page)
	}
}

func TestCommandsPage(t *testing.T) {
	var page strings.Builder
	section := func(args ...string) {
		var help strings.Builder
		if status := (&app{args: append(args, "--help"), stdout: &help, stderr: &help}).run(t.Context()); status != 0 {
			t.Fatalf("%v --help: %s", args, &help)
		}
		text := help.String()
		if len(args) == 2 && args[0] == "fit" || slices.Contains(args, "cv") || slices.Contains(args, "calibrate") {
			text = withoutRepeats(text, page.String())
		}
		fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n```\n", strings.Join(append([]string{"occam"}, args...), " "), strings.TrimSpace(text))
	}
	page.WriteString("# Commands\n\nThis is what `--help` prints, less the flags that repeat those of `occam fit`. [Running at scale](scale.md) describes `occam-cluster`.\n")
	section()
	for _, c := range new(app).occamRoot().Commands() {
		section(c.Name())
		for _, sub := range c.Commands() {
			section(c.Name(), sub.Name())
		}
		if c.Name() == "fit" {
			for _, m := range occam.Models()[1:] {
				section("fit", m.Kind().Name)
			}
		}
	}
	generated(t, "commands.md", page.String())
}

var flagEntry = regexp.MustCompile(`(?m)^ +(-\w, )?--\S.*\n( {12,}\S.*\n)*`)

// withoutRepeats drops the kinds, and the flags that the section on fit has given.
func withoutRepeats(help, page string) string {
	_, fit, _ := strings.Cut(page, "## occam fit\n")
	fit, _, _ = strings.Cut(fit, "\n## ")
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	help = flagEntry.ReplaceAllStringFunc(help, func(entry string) string {
		if strings.Contains(squeeze(fit), squeeze(entry)) {
			return ""
		}
		return entry
	})
	return regexp.MustCompile(`(?m)^Kinds .*\n(.+\n)*\n|^Flags of .*:\n(\n|\z)`).ReplaceAllString(help, "")
}

func TestFunctionsPage(t *testing.T) {
	suffix := regexp.MustCompile(`^(.+?)_(lpdf|lpmf|cdf|lcdf|lccdf|rng)$`)
	forms, byLetter := map[string][]string{}, map[string][]string{}
	for _, name := range library.Names() {
		if m := suffix.FindStringSubmatch(name); m != nil {
			forms[m[1]] = append(forms[m[1]], m[2])
		} else {
			letter := strings.ToLower(name[:1])
			byLetter[letter] = append(byLetter[letter], "`"+name+"`")
		}
	}
	var page strings.Builder
	fmt.Fprintf(&page, `# Stan's functions in occam

These are the %d functions of the library, with operators under the names that stanc gives them.
[Stan programs](stan.md) describes the language.

The embedded Laplace approximation is left out: laplace_marginal…, laplace_latent…_rng and
generate_laplace_options are refused by name.

## Distributions

| Name | Forms |
|---|---|
`, len(library.Names()))
	for _, name := range slices.Sorted(maps.Keys(forms)) {
		fmt.Fprintf(&page, "| `%s` | %s |\n", name, strings.Join(forms[name], ", "))
	}
	page.WriteString("\n## Other functions\n\n")
	for _, letter := range slices.Sorted(maps.Keys(byLetter)) {
		fmt.Fprintf(&page, "- %s\n", strings.Join(byLetter[letter], ", "))
	}
	generated(t, "stan-functions.md", page.String())
}

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?")
	command    = regexp.MustCompile(`(?m)^(?:go run \./cmd/)?(occam .*)$`)
	figures    = regexp.MustCompile(`-?[\d.]+(e-?\d+)?|[▁-█]+| +`)
	link       = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
)

func pages() []string {
	return append(reftest.Must(filepath.Glob("../../../docs/*.md")), "../../../README.md", "../../../examples/README.md")
}

// TestManual runs the commands that each page shows, in order, beside the examples and the shared
// tables. Each line of output shown must be printed, though its figures vary with the processor.
func TestManual(t *testing.T) {
	scripts, root := t.TempDir(), filepath.Dir(reftest.Path(t, ""))
	for _, page := range pages() {
		var script strings.Builder
		for _, block := range shellBlock.FindAllStringSubmatch(string(reftest.Must(os.ReadFile(page))), -1) {
			for _, line := range command.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", ""), -1) {
				fmt.Fprintln(&script, "exec", line[1])
			}
			for line := range strings.Lines(block[2]) {
				words := figures.Split(strings.TrimSpace(line), -1)
				words = slices.DeleteFunc(words, func(word string) bool { return word == "" || word == "…" })
				for i, word := range words {
					words[i] = strings.ReplaceAll(regexp.QuoteMeta(word), "'", "''")
				}
				if len(words) > 0 {
					fmt.Fprintf(&script, "stdout '%s'\n", strings.Join(words, ".*"))
				}
			}
		}
		if script.Len() > 0 {
			reftest.Must(0, os.WriteFile(filepath.Join(scripts, filepath.Base(page)+".txtar"), []byte(script.String()), 0o666))
		}
	}
	testscript.Run(t, testscript.Params{Dir: scripts, Setup: func(env *testscript.Env) error {
		return errors.Join(os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(filepath.Join(root, "examples"))),
			os.CopyFS(env.WorkDir, os.DirFS(reftest.Path(t, "data"))))
	}})
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages() {
		for _, target := range link.FindAllStringSubmatch(string(reftest.Must(os.ReadFile(page))), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), target[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
