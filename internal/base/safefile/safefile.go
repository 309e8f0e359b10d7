// Package safefile writes a file whole or not at all, and for no more readers
// than the files that it was made from.
package safefile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Write replaces the file at path with what write writes. If that fails, an
// earlier file stays as it was. A link is followed, and a [Stream] is written
// through. An earlier file keeps its owner and mode, except that the group and
// others lose their rights if they cannot read every one of the inputs, among
// which "-" is standard input.
func Write(path string, write func(io.Writer) error, inputs ...string) error {
	if Stream(path) {
		return named(path, writeThrough(path, write))
	}
	return named(path, replace(path, write, readersOf(inputs)))
}

// Check reports whether Write could create the file without replacing one of
// the inputs, so that a long job can fail before it starts.
func Check(path string, inputs ...string) error {
	if out, err := os.Stat(path); err == nil && out.Mode().IsRegular() {
		for _, input := range inputs {
			if in, err := statInput(input); err == nil && os.SameFile(in, out) {
				return fmt.Errorf("the output %s would overwrite an input; give it another name", path)
			}
		}
	}
	if Stream(path) {
		return nil
	}
	target, _, err := writable(path)
	if err != nil {
		return named(path, err)
	}
	file, err := temporaries.create(target, 0o600)
	if err == nil {
		temporaries.discard(file)
	}
	return named(path, err)
}

// MkdirAll is [os.MkdirAll] for a folder whose names come from the inputs.
func MkdirAll(path string, inputs ...string) error {
	if _, err := os.Stat(path); err == nil {
		return os.MkdirAll(path, 0o777) // which refuses a file
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if mode := readersOf(inputs).allow(info.Mode(), info); mode != info.Mode() {
		_ = os.Chmod(path, mode) // not every file system has modes
	}
	return nil
}

func named(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // its path may be the temporary file's
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// writable returns the file that path leads to, and its state if it exists.
func writable(path string) (target string, old fs.FileInfo, err error) {
	if target, err = Resolve(path); err != nil {
		return "", nil, err
	}
	switch old, err = os.Stat(target); {
	case errors.Is(err, fs.ErrNotExist) && !os.IsPathSeparator(path[len(path)-1]):
		return target, nil, nil
	case err != nil:
		return "", nil, err
	case old.IsDir():
		return "", nil, errors.New("it is a folder; name a file")
	}
	// A rename heeds no mode, and nor does the superuser.
	file, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err == nil {
		err = file.Close()
	}
	if old.Mode()&0o222 == 0 || errors.Is(err, fs.ErrPermission) {
		err = errors.New("it is read-only; make it writable, or name another file")
	}
	return target, old, err
}

func replace(path string, write func(io.Writer) error, allowed readers) error {
	target, old, err := writable(path)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o666) // less the umask
	if old != nil || allowed != nil {
		mode = 0o600 // until its group is settled: a reader who opens it sooner keeps it open
	}
	file, err := temporaries.create(target, mode)
	if err != nil {
		return err
	}
	defer temporaries.discard(file)
	owned, err := settle(file, old, allowed)
	if err != nil {
		return err
	}
	if err := cmp.Or(fill(file, write), file.Sync(), file.Close()); err != nil {
		return err
	}
	return temporaries.commit(func() error {
		if !owned {
			return copyOver(target, file.Name())
		}
		if err := atomic.ReplaceFile(file.Name(), target); err != nil {
			return err
		}
		syncFolder(filepath.Dir(target))
		return nil
	})
}

// settle gives a temporary file its owner and mode. It reports false if only
// the old file can have its owner.
func settle(file *os.File, old fs.FileInfo, allowed readers) (owned bool, err error) {
	if old == nil && allowed == nil {
		return true, nil
	}
	if old == nil {
		// An empty file shows the mode and group that a new one gets here.
		probe, err := temporaries.create(file.Name(), 0o666)
		if err != nil {
			return false, err
		}
		defer temporaries.discard(probe)
		if old, err = probe.Stat(); err != nil {
			return false, err
		}
	}
	mode := allowed.allow(old.Mode(), old)
	if !chown(file, old) {
		if mode != old.Mode() {
			return false, errors.New("it is another user's, and more readable than the input; name another file")
		}
		return false, nil
	}
	_ = file.Chmod(mode) // not every file system has modes
	return true, nil
}

func copyOver(target, finished string) error {
	from, err := os.Open(finished)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return cmp.Or(err, to.Sync(), to.Close())
}

// syncFolder makes a rename outlast a power cut, on the systems that can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

func fill(file *os.File, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 1<<16)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}
