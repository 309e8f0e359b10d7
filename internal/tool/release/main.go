// Command release builds an archive of static binaries for each platform, and their checksums.
//
//	go run ./internal/tool/release [-o dist] [OS/ARCH...]
//
// Run it at the root of a tagged checkout: Go takes the version from the tag.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var (
	platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	commands  = []string{"./cmd/occam", "./cmd/occam-cluster"}
	shipped   = []string{"LICENSE", "README.md", "docs", "examples/README.md", "examples/sleepstudy", "examples/eight-schools"}
)

func main() {
	log.SetFlags(0)
	folder := flag.String("o", "dist", "the `folder` for the archives")
	flag.Parse()
	if flag.NArg() > 0 {
		platforms = flag.Args()
	}
	if err := release(*folder, platforms); err != nil {
		log.Fatal(err)
	}
}

func release(folder string, platforms []string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		name, archive, err := build(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(folder, name), archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(folder, name))
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums.Bytes(), 0o666)
}

// A target runs the go command for one platform.
type target struct{ os, arch string }

func (t target) goCommand(args ...string) (string, error) {
	c := exec.Command("go", args...)
	c.Env, c.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch), os.Stderr
	out, err := c.Output()
	return strings.TrimSpace(string(out)), err
}

func build(platform string) (name string, archive []byte, err error) {
	var t target
	t.os, t.arch, _ = strings.Cut(platform, "/")
	stage, err := os.MkdirTemp("", "occam-release")
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	name = "occam-" + t.os + "-" + t.arch
	top := filepath.Join(stage, name)
	if _, err := t.goCommand(append([]string{"build", "-trimpath", "-ldflags=-s -w", "-o", top + "/"}, commands...)...); err != nil {
		return "", nil, err
	}
	if err := t.furnish(top); err != nil {
		return "", nil, err
	}
	var packed bytes.Buffer
	if t.os == "windows" {
		w := zip.NewWriter(&packed)
		err = errors.Join(w.AddFS(os.DirFS(stage)), w.Close())
		return name + ".zip", packed.Bytes(), err
	}
	compressed := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressed)
	err = errors.Join(w.AddFS(os.DirFS(stage)), w.Close(), compressed.Close())
	return name + ".tar.gz", packed.Bytes(), err
}

// furnish adds the manual, the first examples and the licence notices.
func (t target) furnish(top string) error {
	for _, path := range shipped {
		text, err := os.ReadFile(path)
		if to := filepath.Join(top, path); err != nil {
			err = os.CopyFS(to, os.DirFS(path))
		} else {
			err = errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.WriteFile(to, text, 0o666))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	text, err := t.notices()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(top, "THIRD-PARTY-NOTICES.txt"), text, 0o666)
}
