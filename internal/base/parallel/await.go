package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
)

// Await returns what work does, or ctx's error as soon as it ends. Work that is
// left behind should notice ctx when it can, and must write to nothing shared.
func Await[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var (
		value T
		err   error
	)
	done := make(chan string, 1)
	go func() {
		defer func() {
			if bug := recover(); bug != nil {
				done <- fmt.Sprintf("%v\n%s", bug, debug.Stack())
			}
			close(done)
		}()
		value, err = work()
	}()
	select {
	case bug := <-done:
		if bug != "" {
			panic(bug)
		} else if ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
	}
	return none, ctx.Err()
}
