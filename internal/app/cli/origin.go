package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/occam-bayes/occam/fit"
)

// joinedFlag matches a flag that its value is joined to.
var joinedFlag = regexp.MustCompile(`^(--[\w-]+=|-o=?)`)

// commandOf returns the command line as a fit records it. That may be passed on,
// so a file goes by its name alone, and a folder, or data that the fit must not
// refer to, by a placeholder.
func (a *app) commandOf(f *fit.Fit, output string) []string {
	command := []string{"occam"}
	var data os.FileInfo
	if f.Input.Keep == fit.KeepNothing {
		data, _ = os.Stat(f.Input.File.Path)
	}
	for _, arg := range a.args {
		flag := joinedFlag.FindString(arg)
		if flag == "--matrix=" || command[len(command)-1] == "--matrix" { // whose file follows a name
			flag = arg[:len(flag)+strings.Index(arg[len(flag):], "=")+1]
		}
		value := arg[len(flag):]
		folder, name := filepath.Split(value)
		switch info, err := os.Stat(value); {
		case os.SameFile(info, data):
			value = "DATA"
		case err == nil && info.IsDir() && (folder != "" || command[len(command)-1] == "--include-path" || flag == "--include-path="):
			value = "FOLDER"
		case err == nil, value == output, filepath.IsAbs(value) && name != "":
			value = name
		}
		command = append(command, flag+value)
	}
	return command
}
