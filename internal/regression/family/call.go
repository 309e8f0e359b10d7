package family

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// A written is a family as R calls it, as in sratio("probit", threshold = "equidistant").
type written struct {
	name, link string
	Variant
}

func parseCall(text string) (w written, _ error) {
	if !strings.Contains(text, "(") {
		return written{name: text}, nil
	}
	nodes, err := expr.Parse(text, expr.Plain)
	if err != nil {
		return w, fmt.Errorf("family %.80q: %w", text, err)
	}
	form := fmt.Errorf(`family %.80q: write it as a name, or as in gaussian(link = "log", link_sigma = "identity") or cumulative(threshold = "equidistant")`, text)
	if len(nodes) > 1 || nodes[0].Kind != expr.Call {
		return w, form
	}
	w.name = nodes[0].Text
	for i, a := range nodes[0].Args {
		switch of, second := strings.CutPrefix(a.Key, "link_"); {
		case a.Kind != expr.Name && a.Kind != expr.String:
			return w, form
		case a.Key == "link" || a.Key == "" && i == 0:
			w.link = a.Text
		case a.Key == "threshold" && (a.Text == "flexible" || a.Text == "equidistant"):
			w.Equidistant = a.Text == "equidistant"
		case second && w.Links == nil:
			w.Links = map[string]string{of: a.Text}
		case second:
			w.Links[of] = a.Text
		default:
			return w, form
		}
	}
	return w, nil
}

// findCall is [Find] for a family that is no mixture.
func findCall(text, linkName string) (*Family, *Link, error) {
	w, err := parseCall(text)
	if err != nil {
		return nil, nil, err
	} else if w.link != "" && linkName != "" && w.link != linkName {
		return nil, nil, fmt.Errorf("the link is given as both %s and %s; keep one", w.link, linkName)
	}
	f, l, err := findPlain(w.name, cmp.Or(w.link, linkName))
	if err == nil {
		_, err = f.relinked(w.Links)
	}
	return f, l, err
}

// Asked returns the variant that the arguments of a family's call ask for. [Find] reports any fault in them.
func Asked(text string) Variant {
	w, _ := parseCall(text)
	return w.Variant
}

// relinked returns the family with other links for some of its parameters.
func (f *Family) relinked(names map[string]string) (*Family, error) {
	if len(names) == 0 {
		return f, nil
	}
	g := *f
	g.Parameters, g.programs = slices.Clone(f.Parameters), new(cache)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		k := slices.IndexFunc(g.Parameters, func(p Parameter) bool { return p.Name == name })
		if k < 0 {
			return nil, fmt.Errorf("the %s family has no parameter %q to take a link", f.Name(), name)
		}
		own := g.Parameters[k].Link
		taken := append([]*Link{own}, map[*Link][]*Link{Log: {Identity, softplus}, Logit: {Identity}}[own]...)
		at := slices.Index(linkNames(taken), names[name])
		if at < 0 {
			return nil, fmt.Errorf("%s has no link %q; choose from %s", name, names[name], strings.Join(linkNames(taken), ", "))
		}
		g.Parameters[k].Link = taken[at]
	}
	return &g, nil
}

// lacking has the families of brms and rstanarm that occam lacks, each with the nearest that it has.
var lacking = map[string]string{
	"wiener": "shifted_lognormal", "logistic_normal": "dirichlet", "dirichlet_multinomial": "multinomial", "xbeta": "zero_one_inflated_beta",
	"com_poisson": "negbinomial", "discrete_weibull": "negbinomial", "gen_extreme_value": "frechet", "clogit": "bernoulli",
}
