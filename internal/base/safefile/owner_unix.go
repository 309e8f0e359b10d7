//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

func owner(info fs.FileInfo) (user, group int) {
	s := info.Sys().(*syscall.Stat_t)
	return int(s.Uid), int(s.Gid)
}

func sameGroup(a, b fs.FileInfo) bool {
	_, ofA := owner(a)
	_, ofB := owner(b)
	return ofA == ofB
}

// chown gives file the owner and group of another, and reports whether it has them.
func chown(file *os.File, like fs.FileInfo) bool {
	user, group := owner(like)
	if info, err := file.Stat(); err == nil {
		if u, g := owner(info); u == user && g == group {
			return true
		}
	}
	return file.Chown(user, group) == nil
}
