package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam"
)

func (a *app) versionCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the kernels in use on this machine",
		Args:  between(0, 0, "no argument"),
		RunE: func(*cobra.Command, []string) error {
			v := struct {
				Version  string `json:"version"`
				Go       string `json:"go"`
				Platform string `json:"platform"`
				Kernels  string `json:"kernels"`
			}{occam.Version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, occam.Kernels()}
			if a.json {
				return a.printJSON(v)
			}
			_, err := fmt.Fprintf(a.stdout, "occam %s (%s, %s, %s kernels)\n", v.Version, v.Go, v.Platform, v.Kernels)
			return err
		},
	}
	a.jsonFlag(c)
	return c
}
