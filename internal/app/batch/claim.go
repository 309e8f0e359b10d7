package batch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	random "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/occam-bayes/occam/internal/base/safefile"
)

// A run holds a lock on a file of its own, named for its job and shard, and gives
// way to any other that is held. The system drops a lock when its process dies.
const lockPrefix, lockExtension = ".occam-run-", ".lock"

// A Shard is the share of the groups that one process takes: every Of-th, from
// the Index-th, counted from 1. The zero value takes all.
type Shard struct{ Index, Of int }

var errBusy = errors.New("another run is using it; wait for that to end, or give another folder")

// claim makes dir, and keeps out every process but the job's other shards until
// release is called. A run that leaves nothing leaves no new folder either.
func claim(dir, job string, s Shard, inputs []string) (release func(), err error) {
	_, absent := os.Stat(dir)
	if err := safefile.MkdirAll(dir, inputs...); err != nil {
		return nil, err
	}
	run := fmt.Sprintf("%s%s-%d-", lockPrefix, job, s.Of)
	shard := fmt.Sprintf("%s%d-", run, s.Index)
	// Two that start together may both give way, so each tries again.
	var unlock func()
	for range 5 {
		if unlock, err = tryClaim(dir, run, shard); !errors.Is(err, errBusy) {
			break
		}
		time.Sleep(random.N(20 * time.Millisecond))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the folder %s: %w", dir, err)
	}
	return func() {
		if unlock(); absent != nil {
			_ = os.Remove(dir) // only if the run left nothing
		}
	}, nil
}

func tryClaim(dir, run, shard string) (release func(), err error) {
	name := shard + rand.Text() + lockExtension
	own := flock.New(filepath.Join(dir, name), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o644))
	release = func() { _, _ = own.Close(), os.Remove(own.Path()) }
	held, err := own.TryLock()
	if errors.Is(err, errors.ErrUnsupported) { // a file system without locks
		return release, nil
	}
	if err == nil {
		err = checkRivals(dir, name, func(other string) bool { return !strings.HasPrefix(other, run) || strings.HasPrefix(other, shard) })
	}
	if _, lost := os.Stat(own.Path()); err == nil && (!held || lost != nil) { // a rival took it for a dead run's
		err = errBusy
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		release()
	}
	return release, err
}

// checkRivals removes the files of dead runs, and fails if a live one conflicts.
func checkRivals(dir, own string, conflicts func(name string) bool) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		name := file.Name()
		if name == own || !strings.HasPrefix(name, lockPrefix) || !strings.HasSuffix(name, lockExtension) {
			continue
		}
		other := flock.New(filepath.Join(dir, name), flock.SetFlag(os.O_RDONLY))
		switch dead, err := other.TryRLock(); {
		case dead:
			failed := os.Remove(other.Path())
			if _ = other.Close(); failed != nil { // Windows removes no open file
				_ = os.Remove(other.Path())
			}
		case !errors.Is(err, fs.ErrNotExist) && conflicts(name):
			return errBusy
		}
	}
	return err
}
