package temporal_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/app/cli"
	"github.com/occam-bayes/occam/internal/app/temporal"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"occam":         func() { os.Exit(cli.Main()) },
		"occam-cluster": func() { os.Exit(cli.ClusterMain(new(temporal.Temporal))) },
	})
}

func must[T any](v T, err error) T { return reftest.Must(v, err) }

// shops writes a table of that many groups, and returns the arguments that fit each.
func shops(t *testing.T, keys ...string) []string {
	rng, text := seeded.Rand(1, 0), "shop,x,y\n"
	for _, key := range keys {
		for range 30 {
			x := rng.NormFloat64()
			text += fmt.Sprintf("%q,%.3f,%.3f\n", key, x, x+rng.NormFloat64())
		}
	}
	path := filepath.Join(t.TempDir(), "shops.csv")
	must(0, os.WriteFile(path, []byte(text), 0o666))
	return []string{"fit", "y ~ x", path, "--by", "shop"}
}

func numbered(n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprint("shop ", i))
	}
	return keys
}

func run(t *testing.T, status int, program string, args ...string) string {
	t.Helper()
	c := exec.CommandContext(t.Context(), program, args...)
	out, _ := c.CombinedOutput()
	if c.ProcessState.ExitCode() != status {
		t.Fatalf("%s exits with %d, want %d:\n%s", c, c.ProcessState.ExitCode(), status, out)
	}
	return string(out)
}

// start returns a function that kills the program.
func start(t *testing.T, program string, args ...string) (kill func()) {
	c := exec.Command(program, args...)
	must(0, c.Start())
	kill = sync.OnceFunc(func() { _, _ = c.Process.Kill(), c.Wait() })
	t.Cleanup(kill)
	return kill
}

func fits(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "*.occam"))) }

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func sameDraws(t *testing.T, dir, reference string) {
	t.Helper()
	if len(fits(dir)) != len(fits(reference)) {
		t.Fatalf("%d fits, want %d", len(fits(dir)), len(fits(reference)))
	}
	for _, path := range fits(reference) {
		if !slices.Equal(must(occam.Load(path)).Draws.Values, must(occam.Load(filepath.Join(dir, filepath.Base(path)))).Draws.Values) {
			t.Errorf("%s has other draws", filepath.Base(path))
		}
	}
	if !bytes.Equal(must(os.ReadFile(filepath.Join(dir, "estimates.csv"))), must(os.ReadFile(filepath.Join(reference, "estimates.csv")))) {
		t.Error("the estimates differ")
	}
}

func with(job []string, more ...string) []string { return slices.Concat(job, more) }

func TestKillsAndShardsChangeNothing(t *testing.T) {
	job, whole, killed, sharded := shops(t, numbered(60)...), t.TempDir(), t.TempDir(), t.TempDir()
	run(t, 0, "occam", with(job, "-o", whole)...)

	kill := start(t, "occam", with(job, "-o", killed, "--threads", "1")...)
	await(t, "some fits", func() bool { return len(fits(killed)) >= 5 })
	kill()
	finished := fits(killed)
	before := must(os.Stat(finished[0]))
	run(t, 0, "occam", with(job, "-o", killed)...)
	if sameDraws(t, killed, whole); len(finished) == 60 || !os.SameFile(before, must(os.Stat(finished[0]))) {
		t.Errorf("of %d fits finished before the kill, one was made again", len(finished))
	}
	if run(t, 0, "occam", with(job, "-o", killed, "--draws", "500")...); must(occam.Load(finished[0])).Draws.PerChain != 500 {
		t.Error("new settings kept an old fit")
	}

	for _, shard := range []string{"3/3", "1/3", "2/3"} {
		run(t, 0, "occam", with(job, "-o", sharded, "--shard", shard)...)
	}
	sameDraws(t, sharded, whole)
}

func TestAwkwardKeysAndFailedGroups(t *testing.T) {
	keys := []string{"../up", "a/b", "A/B", "a_b", "CON", "", strings.Repeat("k", 500), strings.Repeat("k", 501), "=1+1"}
	job, parent := shops(t, keys...), t.TempDir()
	file := must(os.OpenFile(job[2], os.O_APPEND|os.O_WRONLY, 0))
	must(file.WriteString("hollow,1,\nhollow,2,\n"))
	must(0, file.Close())
	dir := filepath.Join(parent, "fits")
	if out := run(t, 1, "occam", with(job, "-o", dir)...); !strings.Contains(out, "hollow") {
		t.Errorf("the failed group is not named in\n%s", out)
	}
	names := map[string]bool{}
	for _, path := range fits(dir) {
		names[strings.ToLower(filepath.Base(path))] = true
	}
	if len(names) != len(keys) || len(must(os.ReadDir(parent))) != 1 || names["con.occam"] || strings.Contains(string(must(os.ReadFile(filepath.Join(dir, "estimates.csv")))), "\n=") {
		t.Errorf("%d keys give the files %v, or a key stays a formula", len(keys), names)
	}
	rows := filepath.Join(t.TempDir(), "new.csv")
	must(0, os.WriteFile(rows, []byte("shop,x\nA/B,0\n"), 0o666))
	own := slices.IndexFunc(fits(dir), func(path string) bool { return must(occam.Load(path)).Origin.Group.Key == "A/B" })
	if routed, direct := run(t, 0, "occam", "predict", dir, rows), run(t, 0, "occam", "predict", fits(dir)[own], rows); routed != direct {
		t.Errorf("the folder predicts\n%sand the group's own fit\n%s", routed, direct)
	}
}

func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func TestUnreachableServerIsNamed(t *testing.T) {
	address := "127.0.0.1:" + freePort()
	if out := run(t, 1, "occam-cluster", "status", t.TempDir(), "--address", address); !strings.Contains(out, address) {
		t.Error(out)
	}
}

// server points the commands at a free port, and returns a function that starts Temporal there.
func server(t *testing.T) (serve func() (kill func())) {
	if _, err := exec.LookPath("temporal"); err != nil {
		t.Skip("temporal is not on PATH; install conda-forge's temporalio-cli to test the cluster")
	}
	port, database := freePort(), filepath.Join(t.TempDir(), "temporal.db")
	t.Setenv("TEMPORAL_ADDRESS", "127.0.0.1:"+port)
	return func() (kill func()) {
		kill = start(t, "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--db-filename", database)
		await(t, "the server", func() bool {
			time.Sleep(200 * time.Millisecond)
			return exec.Command("temporal", "workflow", "list").Run() == nil
		})
		return kill
	}
}

// awaitStatus returns once the status of a job says something.
func awaitStatus(t *testing.T, dir, says string) {
	t.Helper()
	await(t, says, func() bool {
		time.Sleep(200 * time.Millisecond)
		out, _ := exec.Command("occam-cluster", "status", dir).CombinedOutput()
		return bytes.Contains(out, []byte(says))
	})
}

func TestOnTemporal(t *testing.T) {
	serve := server(t)
	job, whole, calm, stormy, cancelled := shops(t, numbered(120)...), t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	submit := with([]string{"submit"}, job...)
	run(t, 0, "occam", with(job, "-o", whole)...)
	killServer := serve()

	run(t, 0, "occam-cluster", with(submit, "-o", cancelled, "--detach")...)
	run(t, 0, "occam-cluster", "cancel", cancelled)
	worker := func() func() { return start(t, "occam-cluster", "worker", "--threads", "1") }
	killWorker := worker()
	worker()
	awaitStatus(t, cancelled, "cancelled")

	run(t, 0, "occam-cluster", with(submit, "-o", calm)...)
	sameDraws(t, calm, whole)
	for _, batch := range [][]string{{"cv", "y ~ x", job[2], "--json"}, {"calibrate", "y ~ x", job[2], "--simulations", "20", "--json"}} {
		if local, shared := run(t, 0, "occam", batch...), run(t, 0, "occam-cluster", slices.Concat([]string{"submit"}, batch, []string{"-o", t.TempDir()})...); !strings.Contains(shared, local) {
			t.Errorf("%s gives\n%s\nhere, and on the cluster\n%s", batch[0], local, shared)
		}
	}

	run(t, 0, "occam-cluster", with(submit, "-o", stormy, "--detach")...)
	await(t, "some fits", func() bool { return len(fits(stormy)) >= 10 })
	killWorker()
	killServer()
	if len(fits(stormy)) == 120 {
		t.Fatal("the job ended before the kills")
	}
	serve()
	awaitStatus(t, stormy, "finished")
	sameDraws(t, stormy, whole)
}
