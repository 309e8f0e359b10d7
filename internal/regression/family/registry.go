package family

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/spell"
)

var families = []*Family{
	Gaussian,
	student,
	Lognormal,
	gamma,
	weibull,
	frechet,
	cox,
	exponential,
	skewNormal,
	exGaussian,
	shiftedLognormal,
	inverseGaussian,
	asymLaplace,
	vonMises,
	beta,
	Bernoulli,
	Binomial,
	betaBinomial,
	poisson,
	negBinomial,
	geometric,
	zeroInflatedPoisson,
	zeroInflatedNegBinomial,
	zeroInflatedBinomial,
	zeroInflatedBetaBinomial,
	zeroInflatedBeta,
	zeroOneInflatedBeta,
	hurdlePoisson,
	hurdleNegBinomial,
	hurdleGamma,
	hurdleLognormal,
	ordinal,
	hurdleOrdinal,
	stoppingRatio,
	continuationRatio,
	adjacent,
	categorical,
	multinomial,
	dirichlet,
}

var links = []*Link{
	Identity,
	Log,
	Logit,
	probit,
	cloglog,
	cauchit,
	inverse,
	inverseSquare,
	squareRoot,
	softplus,
	tanHalf,
}

func init() {
	for _, f := range families {
		f.programs = new(cache)
	}
}

// Names lists the families.
func Names() []string { return namesOf(func(*Family) bool { return true }) }

func namesOf(keep func(*Family) bool) (names []string) {
	for _, f := range families {
		if keep(f) {
			names = append(names, f.Name())
		}
	}
	return names
}

// LinkNames lists the links.
func LinkNames() []string { return linkNames(links) }

func linkNames(links []*Link) (names []string) {
	for _, l := range links {
		names = append(names, l.Name)
	}
	return names
}

// allLinks returns the links that a family takes, the default first.
func (f *Family) allLinks() []*Link {
	all := slices.Clone(f.Links)
	for _, l := range links {
		if f.AnyCDF && l.CDF && !slices.Contains(all, l) {
			all = append(all, l)
		}
	}
	return all
}

// Find returns a family and its link, which is the default if unnamed.
func Find(familyName, linkName string) (*Family, *Link, error) {
	if strings.HasPrefix(strings.TrimSpace(familyName), "mixture") {
		return findMixture(familyName, linkName)
	}
	return findCall(familyName, linkName)
}

func findPlain(familyName, linkName string) (*Family, *Link, error) {
	name := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(familyName))
	i := slices.IndexFunc(families, func(f *Family) bool { return slices.Contains(f.Names, name) })
	if i < 0 {
		if near := lacking[name]; near != "" {
			return nil, nil, fmt.Errorf("occam lacks the %s family; the nearest is %s, or write the model as a Stan program", name, near)
		} else if near := spell.Nearest(name, Names()); near != "" {
			return nil, nil, fmt.Errorf("there is no family %q; did you mean %q?", familyName, near)
		}
		return nil, nil, fmt.Errorf("there is no family %q; choose from %s", familyName, strings.Join(Names(), ", "))
	}
	f := families[i]
	taken := f.allLinks()
	for _, l := range taken {
		if linkName == "" || linkName == l.Name {
			return f, l, nil
		}
	}
	return nil, nil, fmt.Errorf("the %s family has no link %q; choose from %s", f.Name(), linkName, strings.Join(linkNames(taken), ", "))
}
