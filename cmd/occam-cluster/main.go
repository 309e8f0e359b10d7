// Command occam-cluster runs occam's batches on many machines, through Temporal.
package main

import (
	"os"

	"github.com/occam-bayes/occam/internal/cli"
	"github.com/occam-bayes/occam/internal/cluster"
)

func main() { os.Exit(cli.ClusterMain(new(cluster.Temporal))) }
