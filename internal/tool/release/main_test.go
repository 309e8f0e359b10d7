package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var here = target{runtime.GOOS, runtime.GOARCH}

// atRoot enters the project's root, unless this Go lacks its own licence, as some packagers' do.
func atRoot(t *testing.T) {
	t.Chdir("../../..")
	root, err := here.goCommand("env", "GOROOT")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(root, "LICENSE")); err != nil {
		t.Skip("a release needs the Go of go.dev, which has its licence")
	}
}

// The real commands take minutes to build, which is left to .ci/run. This tool stands in for them.
func TestAnArchiveUnpacksAndRuns(t *testing.T) {
	if _, err := exec.LookPath("sha256sum"); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs sha256sum and tar")
	}
	atRoot(t)
	defer func(saved []string) { commands = saved }(commands)
	commands = []string{"./internal/tool/release"}
	folder := t.TempDir()
	if err := release(folder, []string{here.os + "/" + here.arch}); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	out, err := exec.Command("sh", "-ec", `sha256sum -c SHA256SUMS; tar xzf occam-*.tar.gz; cd occam-*/
		grep ======== THIRD-PARTY-NOTICES.txt; ls docs examples/*; ./release -h`).CombinedOutput()
	for _, want := range []string{"Go: LICENSE", "tutorial.md", "sleepstudy.csv", "for the archives"} {
		if err != nil || !bytes.Contains(out, []byte(want)) {
			t.Fatalf("%v; want %q in\n%s", err, want, out)
		}
	}
}

func TestAllThatTheCommandsLinkHasALicence(t *testing.T) {
	atRoot(t)
	text, err := here.notices()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Go: LICENSE", "gonum.org/v1/gonum", "LICENSE-SIL", "go.temporal.io/sdk"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the notices lack %q", want)
		}
	}
}
