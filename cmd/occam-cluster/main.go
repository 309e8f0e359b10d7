// Command occam-cluster runs occam's batches on many machines, through Temporal.
package main

import (
	"os"

	"github.com/occam-bayes/occam/internal/app/cli"
	"github.com/occam-bayes/occam/internal/app/temporal"
)

func main() { os.Exit(cli.ClusterMain(new(temporal.Temporal))) }
