package temporal_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// contents returns the text of every file under dir, by its path from there.
func contents(dir string) map[string]string {
	files := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path] = string(must(os.ReadFile(filepath.Join(dir, path))))
		}
		return err
	}))
	return files
}

func says(t *testing.T, out, want string) {
	t.Helper()
	if !strings.Contains(out, want) {
		t.Errorf("%q is not in\n%s", want, out)
	}
}

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestOneRunAtATime(t *testing.T) {
	job, dir := shops(t, numbered(40)...), t.TempDir()
	quick := with([]string{"fit", "ols"}, job[1:]...)
	run(t, 0, "occam", with(quick, "-o", dir)...)
	before := contents(dir)

	slow := with(job, "-o", dir, "--threads", "1", "--draws", "20000", "--no-loo", "--no-evidence")
	kill := start(t, "occam", with(slow, "--shard", "1/2")...)
	waiting := func() int { return len(must(filepath.Glob(filepath.Join(dir, "*.next")))) }
	await(t, "a fit", func() bool { return waiting() > 0 })
	for _, rival := range [][]string{with(quick, "-o", dir), with(quick, "-o", dir, "--shard", "2/2"), slow, with(slow, "--shard", "1/2")} {
		says(t, run(t, 1, "occam", rival...), "another run is using it")
	}
	killOther := start(t, "occam", with(slow, "--shard", "2/2")...)
	await(t, "the other shard", func() bool { return len(must(filepath.Glob(filepath.Join(dir, "shop_1-*.next")))) > 0 })
	kill()
	killOther()

	after := contents(dir)
	for name, text := range before {
		if after[name] != text {
			t.Errorf("a killed run changed %s", name)
		}
	}
	run(t, 0, "occam", with(quick, "-o", dir)...)
	after = contents(dir)
	maps.DeleteFunc(after, func(name, _ string) bool { return strings.HasSuffix(name, ".tmp") }) // of a write that was killed
	if !maps.Equal(after, before) {
		t.Errorf("the first run, made again, leaves %d files, and not the %d that it had", len(after), len(before))
	}
}

func TestMisspeltSettingsAreRefused(t *testing.T) {
	t.Setenv("TEMPORAL_ADDRESS", "127.0.0.1:"+freePort())
	status := []string{"status", t.TempDir()}
	says(t, run(t, 1, "occam-cluster", with(status, "--config-file", write(t, "c.toml", "[profile.default]\nadress = 'x'\n"))...), "adress")
	says(t, run(t, 1, "occam-cluster", with(status, "--config-file", "absent.toml")...), "absent.toml")
	says(t, run(t, 1, "occam-cluster", with(status, "--tls=false", "--tls-server-name", "x")...), "--tls=false")
	t.Setenv("TEMPORAL_TLS", "ture")
	says(t, run(t, 1, "occam-cluster", status...), "ture")
}

func TestJobsLeaveNoDataAndOutlastABrokenWorker(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs modes and ulimit")
	}
	server(t)()
	const unused, used = "SECRETNAME", "USEDLABEL"
	text := "name,shop,y,f,note\n"
	for _, row := range []string{"a,1,p", "a,2,p", "a,4,q", "a,6,q", "b,2,p", "b,3,p", "b,9,q", "b,7,q"} {
		text += unused + "," + row + used + "," + unused + "\n"
	}
	dir := filepath.Join(t.TempDir(), "fits")
	job := []string{"fit", "ols", "y ~ . - name - note", write(t, "shops.csv", text), "--by", "shop", "-o", dir}
	submit := with([]string{"submit"}, with(job, "--detach", "--task-queue", "nobody")...)
	staged := func() (all string) {
		for name, text := range contents(dir) {
			if must(os.Stat(filepath.Join(dir, name))).Mode()&0o077 != 0 {
				t.Errorf("%s is more readable than the table", name)
			}
			if filepath.Dir(name) != "." {
				all += text
			}
		}
		return all
	}

	says(t, run(t, 1, "occam-cluster", "submit", "y ~ f", job[3], "--by", "shop", "-o", dir, "--family", "poison"), "poison")
	if _, err := os.Stat(dir); err == nil {
		t.Error("a misspelt job made its folder")
	}
	says(t, run(t, 0, "occam-cluster", submit...), `no worker polls the task queue "nobody"`)
	if all := staged(); strings.Contains(all, unused) || !strings.Contains(all, used) {
		t.Errorf("the wrong columns are staged: %q", all)
	}
	says(t, run(t, 1, "occam", job...), "a job on a cluster")
	says(t, run(t, 1, "occam-cluster", submit...), "already running")
	t.Setenv("TEMPORAL_TLS", "true")
	run(t, 0, "occam-cluster", "cancel", dir, "--tls=false")
	if t.Setenv("TEMPORAL_TLS", "false"); len(contents(dir)) > 0 {
		t.Error("a cancelled job leaves files")
	}

	start(t, "sh", "-c", "ulimit -f 0; exec occam-cluster worker --task-queue nobody --threads 2")
	run(t, 0, "occam-cluster", submit...)
	awaitStatus(t, dir, "file too large")
	start(t, "occam-cluster", "worker", "--task-queue", "nobody", "--threads", "2")
	if awaitStatus(t, dir, "finished"); staged() != "" || len(fits(dir)) != 2 {
		t.Errorf("the job leaves %d fits, and has staged %q", len(fits(dir)), staged())
	}
	shared := contents(dir)
	if run(t, 0, "occam", job...); !maps.Equal(contents(dir), shared) {
		t.Error("the same job on one machine changes the folder")
	}
	run(t, 0, "occam", "plot", "predictive", fits(dir)[0], "-o", filepath.Join(t.TempDir(), "p.svg")) // the fit finds the user's table
}
