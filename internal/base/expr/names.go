package expr

import "slices"

// Names returns the names in n, each once, but not those of functions.
func (n *Node) Names() (names []string) {
	if n.Kind == Name {
		return []string{n.Text}
	}
	for _, arg := range n.Args {
		for _, name := range arg.Names() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
