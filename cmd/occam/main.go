// Command occam fits Bayesian and classical models to tables and Stan programs.
// Run occam --help for its commands.
package main

import (
	"os"

	"github.com/occam-bayes/occam/internal/app/cli"
)

func main() { os.Exit(cli.Main()) }
