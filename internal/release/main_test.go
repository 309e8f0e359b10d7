package main

import (
	"bytes"
	"os/exec"
	"runtime"
	"testing"
)

func TestTheMainJobRunsFromAnArchive(t *testing.T) {
	if _, err := exec.LookPath("sha256sum"); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs sha256sum and tar")
	}
	folder := t.TempDir()
	t.Chdir("../..")
	if err := release(folder, []string{runtime.GOOS + "/" + runtime.GOARCH}); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	out, err := exec.Command("sh", "-ec", `sha256sum -c SHA256SUMS; tar xzf occam-*.tar.gz; cd occam-*/
		grep ======== THIRD-PARTY-NOTICES.txt
		./occam fit 'reaction ~ days + (days | subject)' examples/sleepstudy/sleepstudy.csv`).CombinedOutput()
	for _, want := range []string{"Go: LICENSE", "gonum.org/v1/gonum", "LICENSE-SIL", "trustworthy"} {
		if err != nil || !bytes.Contains(out, []byte(want)) {
			t.Fatalf("%v; want %q in\n%s", err, want, out)
		}
	}
}
