package fit

import (
	"encoding/json"
	"regexp"
	"strings"
)

// migrate brings a fit of format 1 up to date. That format kept some rows unless
// told not to, had no checksum, and wrote paths as they were typed.
func (f *Fit) migrate() {
	f.Unchecked, f.Input = true, Input{Keep: KeepNothing}
	if f.StanData != nil || f.Data != nil && f.Data.Sample != nil {
		f.Input.Keep = KeepRows
	}
	if f.Data != nil {
		f.Data.Censored = strings.Contains(f.Summary.Formula, "cens(")
	}
	shorten := func(path string) string { return absolutePath.ReplaceAllString(path, "$1$2") }
	for i, arg := range f.Origin.Command {
		f.Origin.Command[i] = shorten(arg)
	}

	var spec map[string]json.RawMessage
	var settings map[string]any
	if f.Summary.Kind != "stan" || json.Unmarshal(f.Origin.Spec, &spec) != nil || json.Unmarshal(spec["settings"], &settings) != nil {
		return
	}
	var folders []string
	if program, _ := settings["file"].(string); program != shorten(program) {
		folders = append(folders, strings.TrimSuffix(program, shorten(program)))
	}
	included, _ := settings["include-path"].([]any)
	for _, folder := range included {
		if folder, _ := folder.(string); folder != shorten(folder) {
			folders = append(folders, strings.TrimRight(folder, "/")+"/")
		}
	}
	for _, folder := range folders {
		f.Summary.Reword(folder, "")
	}
	delete(settings, "include-path")
	for _, name := range []string{"file", "data-file"} {
		if path, ok := settings[name].(string); ok {
			settings[name] = shorten(path)
		}
	}
	starts, _ := settings["init"].([]any)
	for i, start := range starts {
		path, _ := start.(string)
		starts[i] = shorten(path)
	}
	spec["settings"], _ = json.Marshal(settings) // both were JSON
	f.Origin.Spec, _ = json.Marshal(spec)
}

// absolutePath matches one, of any system, and the flag that it may be joined to.
var absolutePath = regexp.MustCompile(`^(--[\w-]+=|-o=?|)(?:[A-Za-z]:)?[/\\](?:.*[/\\])?([^/\\]+)[/\\]*$`)
