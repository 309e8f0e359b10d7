package analysis

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
)

// definition reads "NAME = EXPRESSION". Without a name, the text is its own.
func definition(text string) (name string, n *expr.Node, err error) {
	name, body := strings.TrimSpace(text), text
	if before, after, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(before, "[`'\"<>!") && !strings.HasPrefix(after, "=") {
		name, body = strings.TrimSpace(before), after
	}
	nodes, err := expr.Parse(strings.TrimSpace(body), expr.Indexed)
	if err != nil {
		return "", nil, err
	}
	if len(nodes) > 1 || name == "" {
		return "", nil, errors.New("give one NAME = EXPRESSION")
	}
	return name, nodes[0], nil
}

// A writtenContrast is an expression in the levels of a factor.
type writtenContrast struct {
	name   string
	node   *expr.Node
	levels []string
}

// parseContrasts returns those that were written, by the column whose levels they name.
func (s *study) parseContrasts(c Changes) (map[string][]writtenContrast, error) {
	all := map[string][]writtenContrast{}
	for _, text := range c.Contrasts {
		name, node, err := definition(text)
		w, column := writtenContrast{name: name, node: node}, ""
		if err != nil {
			err = fmt.Errorf("%w; put a level that has spaces or signs in backticks, as in `5 mg`", err)
		} else {
			node.Walk(func(n *expr.Node) {
				if n.Kind == expr.String {
					n.Kind = expr.Name
				}
			})
			w.levels = namesIn(node)
			column, err = s.columnOf(w.levels, c.Of)
		}
		if err != nil {
			return nil, fmt.Errorf("--contrast %q: %w", text, err)
		}
		all[column] = append(all[column], w)
	}
	return all, nil
}

// columnOf returns the one column that has some levels, among those named, if any are.
func (s *study) columnOf(levels []string, named []Setting) (string, error) {
	if levels == nil {
		return "", errors.New("it names no level; put one that is a number, or has spaces, in backticks, as in `8` - `4`")
	}
	var found, known []string
	for _, in := range s.inputs {
		own := in.compared()
		if at := slices.IndexFunc(named, func(of Setting) bool { return of.Column == in.Name }); at >= 0 && named[at].Values != nil {
			own = named[at].Values
		} else if at < 0 && (named != nil || !in.Predicts) {
			continue
		}
		if known = append(known, own...); !slices.ContainsFunc(levels, func(l string) bool { return !slices.Contains(own, l) }) {
			found = append(found, in.Name)
		}
	}
	for _, of := range named {
		if _, err := s.input(of.Column); err != nil {
			return "", err
		}
	}
	switch i := slices.IndexFunc(levels, func(l string) bool { return !slices.Contains(known, l) }); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", fmt.Errorf("%s each have these levels; choose one with --of", spell.List(found))
	case i < 0:
		return "", errors.New("its levels are of different columns; a contrast is within one")
	case spell.Nearest(levels[i], known) != "":
		return "", fmt.Errorf("there is no level %q; did you mean %q?", levels[i], spell.Nearest(levels[i], known))
	case known == nil:
		return "", fmt.Errorf("there is no level %q, and no factor; give a number its values, as --of 'x=1,2,3'", levels[i])
	default:
		return "", fmt.Errorf("there is no level %q; the levels are %s", levels[i], spell.List(known))
	}
}

func (s *study) bindContrasts(written []writtenContrast, c change) (contrasts []contrast, _ error) {
	for _, w := range written {
		f, err := function(w.node, w.levels)
		if err != nil {
			return nil, fmt.Errorf("the contrast %s: %w", w.name, err)
		}
		places := make([]int, len(w.levels))
		for k, level := range w.levels {
			if places[k] = slices.IndexFunc(c.values, func(v value) bool { return v.Value == level }); places[k] < 0 {
				return nil, fmt.Errorf("the contrast %s: %s has no level %q", w.name, c.Name, level)
			}
		}
		contrasts = append(contrasts, contrast{w.name, func(means []uncertain) (uncertain, error) {
			return calculus{s.DF, s.Probability}.apply(f, subset.Pick(means, places)...), nil
		}})
	}
	return contrasts, nil
}
