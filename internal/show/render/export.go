package render

import (
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/occam-bayes/occam/internal/base/spell"
)

// cells returns the header and the rows, each cell passed through label or number.
func (g Grid) cells(label, number func(string) string) (rows [][]string) {
	for i, row := range append([][]string{g.Header}, g.Rows...) {
		cells := make([]string, len(row))
		for j, cell := range row {
			if i == 0 || j < g.labels() {
				cells[j] = label(spell.Line(cell))
			} else {
				cells[j] = number(cell)
			}
		}
		rows = append(rows, cells)
	}
	return rows
}

// markdownMarks is what could start a mark, a link, HTML or maths in a cell. An
// underscore within a word starts none, and nor does a bracket that no link follows.
var markdownMarks = regexp.MustCompile("[\\\\`*|<>&$~^@]|\\b_+|_+\\b|\\][(\\[{]|://|www\\.")

func markdownText(text string) string {
	return markdownMarks.ReplaceAllStringFunc(text, func(mark string) string {
		switch mark {
		case "<", ">", "&":
			return map[string]string{"<": "&lt;", ">": "&gt;", "&": "&amp;"}[mark]
		case "www.":
			return `www\.`
		}
		return `\` + strings.Join(strings.Split(mark, ""), `\`)
	})
}

// Markdown returns a grid as a pipe table.
func Markdown(g Grid) string {
	rows := g.cells(markdownText, markdownText)
	widths := make([]int, len(g.Header))
	for _, row := range rows {
		for j, cell := range row {
			widths[j] = max(widths[j], runewidth.StringWidth(cell), 3)
		}
	}
	var b strings.Builder
	rule := "|"
	for i, row := range rows {
		for j, cell := range row {
			dashes := strings.Repeat("-", widths[j]+1)
			if j < g.labels() {
				cell, rule = runewidth.FillRight(cell, widths[j]), rule+":"+dashes+"|"
			} else {
				cell, rule = runewidth.FillLeft(cell, widths[j]), rule+dashes+":|"
			}
			b.WriteString("| " + cell + " ")
		}
		if b.WriteString("|\n"); i == 0 {
			b.WriteString(rule + "\n")
		}
		rule = ""
	}
	return b.String()
}
