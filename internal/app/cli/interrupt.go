package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/occam-bayes/occam/internal/base/safefile"
)

// How long a command has to stop of itself. A cluster's worker says goodbye to its server.
const (
	grace        = 400 * time.Millisecond
	clusterGrace = 3 * time.Second
)

// interruptible returns a context that a signal cancels. Some work, such as a
// read of standard input, cannot be cancelled, so after a while or a second
// signal it ends the process, leaving no temporary file.
func interruptible(wait time.Duration) context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		select {
		case <-signals:
		case <-time.After(wait):
		}
		safefile.Abandon()
		fmt.Fprintln(os.Stderr, "interrupted")
		os.Exit(exitInterrupted)
	}()
	return ctx
}
