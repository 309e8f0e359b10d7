// Package spell words the parts of error messages that offer alternatives.
package spell

import (
	"fmt"
	"strings"
)

// Nearest returns the candidate that name is most likely a misspelling of, or
// "" if none is close. Case, swapped neighbours and about one edit in three
// letters are forgiven.
func Nearest(name string, candidates []string) string {
	a := []rune(strings.ToLower(name))
	best, least := "", (len(a)+1)/3+1
	for _, c := range candidates {
		b := []rune(strings.ToLower(c))
		if max(len(a)-len(b), len(b)-len(a)) >= least || len(b) > 200 {
			continue
		}
		if d := distance(a, b); d < least && d < max(len(a), len(b)) {
			best, least = c, d
		}
	}
	return best
}

// distance is the optimal string alignment distance.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			row[j] = min(old[j]+1, row[j-1]+1, old[j-1]+change)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

// List quotes the first dozen names and counts the rest.
func List(names []string) string {
	const most = 12
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.60q", names[i])
	}
	list := strings.Join(quoted, ", ")
	if len(names) > most {
		list += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return list
}
