package occam_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// floors lists the folders of each floor, from the lowest. A folder takes those
// within it, unless they are listed themselves.
var floors = [...]string{
	1: "density internal/num internal/base internal/dev",
	2: "posterior table internal/engine",
	3: "internal/stan internal/infer internal/ml",
	4: "fit stan formula mcmc montecarlo estimate evidence variational model kernel conjugate",
	5: "internal/fitting internal/regression internal/bayes internal/classical",
	6: "analysis internal/show",
	7: ". report",
	8: "cmd examples internal/app internal/tool",
}

// floorOf returns 0 for a folder that is on none.
func floorOf(folder string) int {
	for {
		for floor, folders := range floors {
			if strings.Contains(" "+folders+" ", " "+folder+" ") {
				return floor
			}
		}
		if folder = path.Dir(folder); folder == "." {
			return 0
		}
	}
}

// Tests may import any floor. Other files are read whatever system they are built for.
func TestImportsRunDownTheFloors(t *testing.T) {
	imports := 0
	err := filepath.WalkDir(".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || file != "." && entry.Name()[0] == '.'):
			return filepath.SkipDir
		case !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		floor := floorOf(filepath.ToSlash(filepath.Dir(file)))
		if floor == 0 {
			t.Errorf("%s is on no floor", file)
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			if rest, ours := strings.CutPrefix(must(strconv.Unquote(spec.Path.Value)), "github.com/occam-bayes/occam"); ours {
				imports++
				if folder := path.Clean("." + rest); floorOf(folder) > floor {
					t.Errorf("%s, on floor %d, imports %s, on floor %d", file, floor, folder, floorOf(folder))
				}
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Fatalf("%d imports were read: %v", imports, err)
	}
}
