//go:build unix

package safefile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, path string, mode fs.FileMode) {
	t.Helper()
	check(t, os.WriteFile(path, []byte("old"), 0o600), os.Chmod(path, mode))
}

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	return info
}

func holdsOnly(t *testing.T, name, want string) {
	t.Helper()
	names, _ := filepath.Glob("*")
	if text, _ := os.ReadFile(name); string(text) != want || len(names) != 1 {
		t.Errorf("the folder has %q, and %s holds %q, want %q", names, name, text, want)
	}
}

func TestModes(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	for _, c := range []struct{ input, old, want fs.FileMode }{
		{0o644, 0, 0o644}, {0o444, 0, 0o644}, {0o600, 0, 0o600}, {0o400, 0, 0o600}, {0o660, 0, 0o640},
		{0o644, 0o600, 0o600}, {0o644, 0o664, 0o664}, {0o600, 0o644, 0o600}, {0o640, 0o666, 0o660},
	} {
		t.Chdir(t.TempDir())
		if create(t, "in", c.input); c.old != 0 {
			create(t, "out", c.old)
		}
		check(t, Write("out", writeNew, "absent", "in"), MkdirAll("a/b", "in"))
		if got := stat(t, "out").Mode(); got != c.want {
			t.Errorf("from an input of %v, over a file of %v, the output is %v, want %v", c.input, c.old, got, c.want)
		}
		if got := stat(t, "a/b").Mode(); got&0o044 != c.input&0o044 {
			t.Errorf("from an input of %v the folder is %v", c.input, got)
		}
	}
}

func TestOwners(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only the superuser can give files away")
	}
	t.Chdir(t.TempDir())
	create(t, "out", 0o640)
	create(t, "in", 0o640)
	check(t, os.Chown("out", 123, 456), Write("out", writeNew))
	if user, group := owner(stat(t, "out")); user != 123 || group != 456 || stat(t, "out").Mode() != 0o640 {
		t.Errorf("the file is now of %d:%d, with mode %v", user, group, stat(t, "out").Mode())
	}
	if check(t, Write("out", writeNew, "in")); stat(t, "out").Mode() != 0o600 {
		t.Error("a group that cannot read the input can read the output")
	}
}

func TestFailureLeavesWhatWasThere(t *testing.T) {
	t.Chdir(t.TempDir())
	create(t, "out", 0o644)
	if Write("out", func(w io.Writer) error { return errors.Join(writeNew(w), io.ErrShortWrite) }) == nil {
		t.Error("the error is lost")
	}
	holdsOnly(t, "out", "old")

	defer func() { temporaries.abandoned = false }()
	err := Write("out", func(w io.Writer) error {
		Abandon()
		holdsOnly(t, "out", "old") // the process may end here
		return writeNew(w)
	})
	if holdsOnly(t, "out", "old"); err == nil || Write("later", writeNew) == nil {
		t.Error("a write went on after Abandon")
	}
}

func TestLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("a/b", 0o777), os.Symlink("a/b", "folder"), os.Symlink("../real", "a/b/link"), os.Symlink("loop", "loop"))
	check(t, Write("folder/link", writeNew))
	if stat(t, "a/real").Size() != 3 || Write("loop", writeNew) == nil || Check("absent/out") == nil || Check("absent/") == nil {
		t.Error("a link or a missing folder was not heeded")
	}
}
