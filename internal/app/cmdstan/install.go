package cmdstan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/occam-bayes/occam/internal/base/safefile"
)

// mark begins the makefile of a folder that [Install] made.
const mark = "# occam stands in for CmdStan here.\n"

// A real make hands each model to ours, with its variables in the environment.
const makefile = mark + `CMDSTAN_VERSION := ` + version + `

-include make/local
export STANCFLAGS USER_HEADER STAN_OPENCL STAN_THREADS
MAKEFLAGS += --no-builtin-rules

.PHONY: help build clean clean-all always
help build clean clean-all: ; @echo "occam needs no building. To make a model: make path/to/model"
print-%: ; @echo $* = $($*)
bin/stansummary bin/diagnose bin/stanc: ; @bin/make "$@"
%: %.stan always ; @bin/make "$@"
%.exe: %.stan always ; @bin/make "$@"
`

// The clients' tutorials begin with this example.
var examples = map[string]string{
	"bernoulli.stan": `// The chance of success, from N trials.
data {
  int<lower=0> N;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  theta ~ beta(1, 1);
  y ~ bernoulli(theta);
}
`,
	"bernoulli.data.json": `{"N": 10, "y": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0]}` + "\n",
}

func isOurs(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, "makefile"))
	return bytes.HasPrefix(text, []byte(mark))
}

// Install lays out a folder that the clients take for CmdStan, or renews one, and
// returns its absolute path. With no dir it is .occam/cmdstan in the home folder.
func Install(dir string) (string, error) {
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; name a folder", err)
		}
		dir = filepath.Join(home, ".occam", "cmdstan")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if entries, err := os.ReadDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	} else if len(entries) > 0 && !isOurs(dir) {
		return "", fmt.Errorf("%s holds files that occam did not put there, perhaps a real CmdStan; name a new or empty folder", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	// The mark comes first, so that an installation that was cut short can be renewed.
	if err := writeText(filepath.Join(dir, "makefile"), makefile); err != nil {
		return "", err
	}
	for _, sub := range []string{"bin", "make", "examples/bernoulli"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o777); err != nil {
			return "", err
		}
	}
	for name, text := range examples {
		path := filepath.Join(dir, "examples", "bernoulli", name)
		if _, err := os.Stat(path); err == nil {
			continue // the user may have edited it
		}
		if err := writeText(path, text); err != nil {
			return "", err
		}
	}
	return dir, installTools(filepath.Join(dir, "bin"))
}

// installTools copies this program once, so that the folder outlives it, and links the tools to the copy.
func installTools(bin string) error {
	err := writeProgram(filepath.Join(bin, runner+exe()), copySelf)
	for name := range tools() {
		if err == nil && name != runner {
			err = linkTool(bin, name)
		}
	}
	return err
}

func linkTool(bin, name string) error {
	path := filepath.Join(bin, name+exe())
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if os.Link(filepath.Join(bin, runner+exe()), path) != nil { // some file systems have no links
		return writeProgram(path, copySelf)
	}
	return nil
}

func copySelf(w io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	f, err := os.Open(self)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	_, err = io.Copy(w, f)
	return err
}

func writeProgram(path string, write func(io.Writer) error, inputs ...string) error {
	if err := safefile.Write(path, write, inputs...); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return os.Chmod(path, info.Mode()|info.Mode()&0o444>>2) // whoever may read it may run it
}

func writeText(path, text string) error {
	return safefile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// Advice says how to select an installed folder, and how to undo that.
func Advice(dir string) string {
	set := fmt.Sprintf("export CMDSTAN=%s\n    export PATH=\"$CMDSTAN/bin:$PATH\"", shellQuote(dir))
	if runtime.GOOS == "windows" {
		set = fmt.Sprintf("$env:CMDSTAN = '%s'\n    $env:PATH = \"$env:CMDSTAN\\bin;$env:PATH\"", strings.ReplaceAll(dir, "'", "''"))
	}
	return fmt.Sprintf(`To have cmdstanpy, cmdstanr and brms use occam, start Python or R after:
    %s    # only where there is no make
or call set_cmdstan_path(%q) in either.
To undo that, open a new shell or session, and delete the folder if you like.
A model stays with what built it, so after a switch force it to compile again.
`, set, filepath.ToSlash(dir))
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
