//go:build !unix

package safefile

import (
	"io/fs"
	"os"
)

// Elsewhere a file takes its readers from its folder.

func sameGroup(_, _ fs.FileInfo) bool { return true }

func chown(*os.File, fs.FileInfo) bool { return true }
