package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/text/unicode/norm"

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

// latexSigns has what LaTeX would run, join or misprint, and the signs that it lacks as text.
var latexSigns = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'`': `\textasciigrave{}`, '"': `\texttt{"}`, '–': `--`, '—': `---`, '−': `$-$`, '×': `$\times$`, '±': `$\pm$`,
	'≤': `$\leq$`, '≥': `$\geq$`, '≠': `$\neq$`, '≈': `$\approx$`, '∞': `$\infty$`, '→': `$\rightarrow$`, 'µ': `$\mu$`,
	'²': `$^2$`, '³': `$^3$`, '₂': `$_2$`, '°': `$^\circ$`, 'ο': "o",
}

func init() {
	for i, name := range strings.Fields("alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon varphi chi psi omega") {
		if name != "-" {
			latexSigns['α'+rune(i)] = `$\` + name + `$`
		}
	}
	for i, name := range strings.Fields("Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega") {
		latexSigns[[]rune("ΓΔΘΛΞΠΣΦΨΩ")[i]] = `$\` + name + `$`
	}
}

func latexText(text string) string {
	var b strings.Builder
	last := rune(0)
	for _, r := range norm.NFC.String(text) {
		// After the \\ that ends a row, [ and * would be its arguments.
		if last == 0 && (r == '[' || r == '*') || last == r && strings.ContainsRune("-',", r) {
			b.WriteString("{}")
		}
		if last = r; latexSigns[r] != "" {
			b.WriteString(latexSigns[r])
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

var exponent = regexp.MustCompile(`e\+?(-?)0*(\d+)$`)

func latexNumber(text string) string {
	if !strings.ContainsAny(text, "0123456789") {
		return latexText(text)
	}
	return "$" + exponent.ReplaceAllString(text, `\times 10^{$1$2}`) + "$"
}

// LaTeX returns a grid as a tabular, which needs no package.
func LaTeX(g Grid) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\\begin{tabular}{%s%s}\n\\hline\n", strings.Repeat("l", g.labels()), strings.Repeat("r", len(g.Header)-g.labels()))
	for i, row := range g.cells(latexText, latexNumber) {
		if b.WriteString(strings.Join(row, " & ") + " \\\\\n"); i == 0 {
			b.WriteString("\\hline\n")
		}
	}
	return b.String() + "\\hline\n\\end{tabular}\n"
}
