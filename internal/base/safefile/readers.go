package safefile

import (
	"io/fs"
	"os"
	"path/filepath"
)

// readers are those who can read all of some files. It lists the files that not everyone can.
type readers []fs.FileInfo

// folderSample is how many of a folder's files stand for them all.
const folderSample = 32

func readersOf(inputs []string) (r readers) {
	add := func(info fs.FileInfo, err error) {
		// The mode of a pipe or a terminal says nothing of what passes through it.
		if err == nil && (info.Mode().IsRegular() || info.IsDir()) && info.Mode()&0o044 != 0o044 {
			r = append(r, info)
		}
	}
	for _, path := range inputs {
		info, err := statInput(path)
		if add(info, err); err != nil || !info.IsDir() {
			continue
		}
		if folder, err := os.Open(path); err == nil {
			names, _ := folder.Readdirnames(folderSample)
			_ = folder.Close()
			for _, name := range names {
				if name[0] != '.' {
					add(os.Stat(filepath.Join(path, name)))
				}
			}
		}
	}
	return r
}

func statInput(path string) (fs.FileInfo, error) {
	if path == "-" {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

// allow takes from the mode of an output the rights of all others.
func (r readers) allow(mode fs.FileMode, output fs.FileInfo) fs.FileMode {
	for _, input := range r {
		if mode &^= 0o007; input.Mode()&0o040 == 0 || !sameGroup(input, output) {
			mode &^= 0o070
		}
	}
	return mode
}
