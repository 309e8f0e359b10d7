package cli

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"occam": func() { os.Exit(Main()) }})
}

// TestScripts runs the command as it is typed. A script finds the shared tables
// in $DATA, the reference values in $REFERENCE and the module in $MODULE.
func TestScripts(t *testing.T) {
	shared := reftest.Path(t, "")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("DATA", filepath.Join(shared, "data"))
			env.Setenv("REFERENCE", filepath.Join(shared, "reference"))
			env.Setenv("MODULE", filepath.Dir(shared))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "json": checkJSON},
	})
}

// status N COMMAND... runs a command, which must exit with status N.
func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND...")
	}
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// json PATH [WANT [TOLERANCE]] checks the JSON on standard output. The steps of
// PATH are parted by slashes; in an array a step is an index or an element's
// name. With no WANT, the value must be there and not null.
func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) == 0 || len(args) > 3 {
		ts.Fatalf("usage: json PATH [WANT [TOLERANCE]]")
	}
	var at any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &at))
	for step := range strings.SplitSeq(args[0], "/") {
		at = within(at, step)
	}
	got, err := json.Marshal(at)
	ts.Check(err)
	ok := at != nil
	switch len(args) {
	case 2:
		ok = at == args[1] || string(got) == args[1]
	case 3:
		want, err := strconv.ParseFloat(args[1], 64)
		ts.Check(err)
		tolerance, err := strconv.ParseFloat(args[2], 64)
		ts.Check(err)
		x, isNumber := at.(float64)
		ok = isNumber && math.Abs(x-want) <= tolerance
	}
	if ok == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func within(at any, step string) any {
	if object, ok := at.(map[string]any); ok {
		return object[step]
	}
	array, _ := at.([]any)
	i, err := strconv.Atoi(step)
	if err != nil {
		i = slices.IndexFunc(array, func(element any) bool { return within(element, "name") == step })
	}
	if i < 0 || i >= len(array) {
		return nil
	}
	return array[i]
}
