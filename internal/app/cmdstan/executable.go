package cmdstan

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/occam-bayes/occam/internal/stan/syntax"
)

// An executable is what a built model holds. The clients move it from its source,
// so it has the text of every file. It follows a shell script, or on Windows a copy of occam.
type executable struct {
	Name  string        `json:"name"`
	Flags string        `json:"flags"`
	Files []syntax.File `json:"files"`
	// Threads echoes STAN_THREADS. With it cmdstanpy runs all chains in one process, where they share
	// their warm-up, but it loses their number under fixed_param, and all step sizes but the first.
	Threads bool `json:"threads"`
}

// The trailer ends the file, and gives the length of the JSON before it.
const (
	trailer    = "\noccam model %010d\n"
	trailerLen = int64(len("\noccam model 0123456789\n"))
)

func (e executable) write(path, folder string) error {
	payload, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return writeProgram(path, func(w io.Writer) (err error) {
		if runtime.GOOS == "windows" {
			err = copySelf(w)
		} else {
			_, err = fmt.Fprintf(w, "#!/bin/sh\nexec %s \"$0\" \"$@\"\n", shellQuote(filepath.Join(folder, "bin", runner)))
		}
		if err == nil {
			_, err = fmt.Fprintf(w, "%s"+trailer, payload, len(payload))
		}
		return err
	}, path[:len(path)-len(exe())]+".stan")
}

func readExecutable(path string) (e executable, err error) {
	f, err := os.Open(path)
	if err != nil {
		return e, err
	}
	defer func() { _ = f.Close() }()
	end, err := f.Seek(-trailerLen, io.SeekEnd)
	var size int64
	if err == nil {
		_, err = fmt.Fscanf(f, trailer, &size)
	}
	if err != nil || json.NewDecoder(io.NewSectionReader(f, end-size, size)).Decode(&e) != nil || len(e.Files) == 0 {
		return e, fmt.Errorf("%s is not a model that occam built; compile it again", path)
	}
	return e, nil
}
