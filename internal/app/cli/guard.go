package cli

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/internal/base/safefile"
)

// A fileKind is what a file holds, in words.
type fileKind string

const (
	fitFile     fileKind = "a fit"
	resultsFile fileKind = "a table of occam's results"
	pageFile    fileKind = "a page"
	pictureFile fileKind = "a picture"
	dataFile    fileKind = "a table or archive that occam did not write"
	unknownFile fileKind = "a file of another kind"
)

// outputKinds has what -o writes for each command that has it.
var outputKinds = map[string]fileKind{
	"fit": fitFile, "cv": fitFile, "calibrate": fitFile, "conjugate": fitFile,
	"predict": resultsFile, "draws": resultsFile, "report": pageFile, "plot": pictureFile,
	"means": pictureFile, "effects": pictureFile,
}

var kindExtensions = map[fileKind][]string{
	fitFile: {".occam"}, resultsFile: {".csv"}, pageFile: {".html", ".htm"}, pictureFile: {".png", ".svg", ".pdf"},
}

// guardOutput runs before every command. It notes the command's inputs, and
// refuses an output that cannot be written or would destroy something.
func (a *app) guardOutput(c *cobra.Command, args []string) error {
	flags := c.Flags()
	a.inputs = slices.Clone(args)
	if flags.Changed("data") {
		a.inputs = append(a.inputs, flags.Lookup("data").Value.String())
	}
	if !flags.Changed("output") || flags.Changed("by") && outputKinds[c.Name()] == fitFile || a.cluster != nil { // those write a folder
		return nil
	}
	switch path, kind := flags.Lookup("output").Value.String(), outputKinds[c.Name()]; {
	case path == "":
		return usagef("-o is empty; name a file")
	case path == "-" && kind == fitFile:
		return usagef("a fit cannot go to standard output; name a file")
	case path != "-":
		return a.checkFile(path, kind)
	}
	return nil
}

// checkFile lets an output replace only a file that is empty or of its kind. The
// extension decides where the contents do not.
func (a *app) checkFile(path string, want fileKind) error {
	if err := safefile.Check(path, a.inputs...); err != nil || safefile.Stream(path) {
		return err
	}
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return nil //nolint:nilerr // there is nothing to lose
	}
	got := kindOf(path, info.Size())
	target, _ := safefile.Resolve(path)
	if got == want || got == unknownFile && hasExtension(target, kindExtensions[want]...) {
		return nil
	}
	return fmt.Errorf("the output %s would overwrite %s with %s; give it another name, or remove that file first", path, got, want)
}

// These match the start of a file.
var (
	pageStart    = regexp.MustCompile(`(?i)^\s*<(!doctype html|html)`)
	pictureStart = regexp.MustCompile(`^(.PNG\r\n|%PDF-|(<\?xml[^>]*>\s*)?<svg)`)
	// Predictions end in columns of their own, after any that were kept.
	resultsStart = regexp.MustCompile(`^(chain,draw[,\n]|panel,series,mark,|(#.*\n)+lp__,|` +
		`(.*,)?(prediction|prediction\[1\]|pc1)(,(sd|q\d+|lower|upper|mean|pc\d+|log_density|distance|decision|new_group|"?\w+\[.*))*(\n|$))`)
	// A table has two lines running with a separator, or with a number alone.
	tableStart  = regexp.MustCompile(`(?m)[,;\t|].*(\n|\r).*[,;\t|]|^.+\r?\n[-+]?[\d.]+\r?$`)
	packedStart = [][]byte{[]byte("PAR1"), {0x1f, 0x8b}, {0xff, 0xfe}, {0xfe, 0xff}, {0xd0, 0xcf}} // Parquet, gzip, UTF-16, xls
)

func kindOf(path string, size int64) fileKind {
	file, err := os.Open(path)
	if err != nil {
		return unknownFile
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 1<<16))
	if archive, err := zip.NewReader(file, size); err == nil {
		if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "manifest.json" }) {
			return fitFile
		}
		return dataFile
	}
	switch {
	case pageStart.Match(start):
		return pageFile
	case pictureStart.Match(start):
		return pictureFile
	case resultsStart.Match(start):
		return resultsFile
	case slices.ContainsFunc(packedStart, func(magic []byte) bool { return bytes.HasPrefix(start, magic) }),
		!bytes.ContainsRune(start, 0) && tableStart.Match(start):
		return dataFile
	}
	return unknownFile
}
