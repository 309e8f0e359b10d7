package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
)

// A register knows the files that are being written.
type register struct {
	mu        sync.RWMutex // Abandon holds it alone
	abandoned bool
	files     sync.Map // of *os.File
}

var temporaries register

// Abandon removes the temporary file of every Write under way, and fails those
// and all later ones. Call it before the process exits without waiting for them.
func Abandon() {
	temporaries.mu.Lock()
	defer temporaries.mu.Unlock()
	temporaries.abandoned = true
	for file := range temporaries.files.Range {
		temporaries.discard(file.(*os.File))
	}
}

// commit takes a step that Abandon must come wholly before or after.
func (r *register) commit(step func() error) error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.abandoned {
		return errors.New("interrupted")
	}
	return step()
}

func (r *register) create(beside string, mode fs.FileMode) (file *os.File, err error) {
	name := filepath.Join(filepath.Dir(beside), fmt.Sprintf(".occam-%016x.tmp", rand.Uint64()))
	err = r.commit(func() (err error) {
		if file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err == nil {
			r.files.Store(file, nil)
		}
		return err
	})
	return file, err
}

// discard closes and removes a file, unless that is done.
func (r *register) discard(file *os.File) {
	_, _ = file.Close(), os.Remove(file.Name())
	r.files.Delete(file)
}
