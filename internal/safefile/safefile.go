// Package safefile writes a file whole or not at all.
package safefile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Write replaces the file at path with what write writes. If that fails, an
// earlier file stays as it was. A device or pipe is written in place.
func Write(path string, write func(io.Writer) error) error {
	return named(path, replace(path, write))
}

// Check reports whether Write could create the file, so that a long job can
// fail before it starts.
func Check(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return named(path, errors.New("it is a folder; name a file"))
	case err == nil && !info.Mode().IsRegular():
		return nil
	}
	file, err := createBeside(resolve(path))
	if err != nil {
		return named(path, err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func named(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // its path is the temporary file's
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// resolve follows links, so that a link to a file stays one.
func resolve(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

// createBeside differs from os.CreateTemp in leaving permissions to the umask.
func createBeside(path string) (*os.File, error) {
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".occam-%016x.tmp", rand.Uint64()))
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func replace(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	existed := err == nil
	if existed && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(fill(file, write), file.Close())
	}
	path = resolve(path)
	file, err := createBeside(path)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if existed {
		_ = file.Chmod(old.Mode().Perm()) // not every file system has modes
	}
	if err := cmp.Or(fill(file, write), file.Sync(), file.Close()); err != nil {
		return err
	}
	return atomic.ReplaceFile(file.Name(), path)
}

func fill(file *os.File, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 1<<16)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}
