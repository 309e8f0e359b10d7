package family

import (
	"fmt"
	"strings"
)

// ownArguments are those of the functions that [Family.define] writes.
func (f *Family) ownArguments() []string {
	args := []string{"@mu"}
	if f.Components != nil {
		args = nil
		for k := range f.Components {
			args = append(args, fmt.Sprint("@mu", k+1))
		}
	}
	if f.Outcome == Successes {
		args = append(args, "@trials")
	}
	for _, p := range f.Parameters {
		args = append(args, "@"+p.Name)
	}
	return args
}

// define returns a Stan function of the family's call, for one row. In its body the
// arguments have their bare names, and a family's text may stand too.
func (f *Family) define(l *Link, suffix, body string) string {
	v, declared := Variables{Y: "y"}, []string{"real y"}
	if suffix == "rng" {
		declared = nil
	} else if f.Outcome.IsDiscrete() {
		declared[0] = "int y"
	}
	for _, arg := range f.Stan.Args {
		kind := "real "
		if arg == "@trials" {
			kind = "int "
		}
		if declared = append(declared, kind+arg[1:]); len(v.Eta) < max(len(f.Components), 1) {
			v.Eta = append(v.Eta, arg[1:])
		}
	}
	for _, p := range f.Parameters {
		v.Parameters = append(v.Parameters, p.Name)
	}
	return fmt.Sprintf("real %s_%s(%s) {\n  %s\n}\n", f.Stan.Name, suffix, strings.Join(declared, ", "), f.replacer(l, v).Replace(body))
}

// defineTails returns both tails, given the upper one.
func (f *Family) defineTails(l *Link, above string) string {
	return f.define(l, "lccdf", "return "+above+";") + f.define(l, "lcdf", "return log1m_exp("+f.Stan.at("lccdf", "y")+");")
}
