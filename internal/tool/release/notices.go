package main

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^((un)?licen[sc]e|copying|notice|patents)([-._](txt|md|sil|mit|apache.*))?$`)

// notices returns the licences of Go and of all that the commands link: those
// in the folder of each package, and in each above it up to its module's. A
// module that has none stops the release.
func (t target) notices() ([]byte, error) {
	const format = `{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}}|{{.Module.Dir}}|{{.Dir}}{{end}}`
	listing, err := t.goCommand(append([]string{"list", "-deps", "-f", format}, commands...)...)
	if err != nil {
		return nil, err
	}
	root, err := t.goCommand("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	seen, licensed := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines("Go|" + root + "|" + root + "\n" + listing) {
		parts := strings.Split(strings.TrimSpace(line), "|")
		module, top := parts[0], parts[1]
		for folder := parts[2]; strings.HasPrefix(folder, top) && !seen[folder]; folder = filepath.Dir(folder) {
			seen[folder] = true
			entries, err := os.ReadDir(folder)
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if entry.IsDir() || !noticeName.MatchString(entry.Name()) {
					continue
				}
				notice, err := os.ReadFile(filepath.Join(folder, entry.Name()))
				if err != nil {
					return nil, err
				}
				fmt.Fprintf(&text, "======== %s: %s\n\n%s\n\n", module, path.Join(".", filepath.ToSlash(folder[len(top):]), entry.Name()), notice)
				licensed[module] = true
			}
		}
		if !licensed[module] {
			return nil, fmt.Errorf("%s has no licence file; see whether it may be shipped", module)
		}
	}
	return text.Bytes(), nil
}
