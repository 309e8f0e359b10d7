package safefile

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// maxLinks is Linux's limit on a chain of links.
const maxLinks = 40

// descriptor matches the names under which a process sees its own open files.
var descriptor = regexp.MustCompile(`^(/dev|/proc/\d+(/task/\d+)?)/fd/\d+$`)

// Resolve returns the absolute path, free of links, of the file that path leads
// to. The file need not exist, but its folder must.
func Resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("the name is empty")
	}
	for range maxLinks {
		folder, name := filepath.Split(path)
		folder, err := realFolder(folder)
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if err != nil || descriptor.MatchString(path) {
			return path, nil //nolint:nilerr // it is no link
		}
		if path = link; !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link // Join would take .. before links
		}
	}
	return "", errors.New("its links form a loop")
}

// Absolute returns an absolute path to a file, with its links unless a .. follows one.
func Absolute(path string) string {
	absolute, _ := filepath.Abs(path)
	reached, _ := os.Stat(absolute)
	if wanted, err := os.Stat(path); err == nil && !os.SameFile(reached, wanted) {
		absolute, _ = Resolve(path)
	}
	return cmp.Or(absolute, path)
}

func realFolder(path string) (string, error) {
	path, err := filepath.EvalSymlinks(cmp.Or(path, "."))
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, path), err
}

// Stream reports whether path is a device, a pipe, or a file that the process
// was given open, as /dev/stdout is.
func Stream(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return false
	}
	target, _ := Resolve(path)
	return !info.Mode().IsRegular() || descriptor.MatchString(target) || Standard(path) != nil
}

// Standard returns standard output or standard error if path is that file, or else nil.
func Standard(path string) *os.File {
	if info, err := os.Stat(path); err == nil {
		for _, file := range []*os.File{os.Stdout, os.Stderr} {
			if open, err := file.Stat(); err == nil && os.SameFile(info, open) {
				return file
			}
		}
	}
	return nil
}

func writeThrough(path string, write func(io.Writer) error) error {
	if file := Standard(path); file != nil { // opened again, it would have an offset of its own
		return fill(file, write)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return cmp.Or(fill(file, write), file.Close())
}
