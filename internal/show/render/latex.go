package render

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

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
	for i, r := range []rune("ΑΒΕΖΗΙΚΜΝΟΡΤΧ") {
		latexSigns[r] = "ABEZHIKMNOPTX"[i : i+1]
	}
	for i, name := range strings.Fields("Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega") {
		latexSigns[[]rune("ΓΔΘΛΞΠΣΦΨΩ")[i]] = `$\` + name + `$`
	}
}

// Of the Latin letters, pdfTeX has some only in the encoding T1, and some not at all.
const (
	onlyT1  = "«»ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ˛‚„‹›"
	lacking = "\u00adĦħĸĿŀŉŦŧſ"
)

// foreign reports whether a letter needs a Unicode engine, or a package for its script.
func foreign(r rune) bool {
	return latexSigns[r] == "" && (r >= 0x180 && !strings.ContainsRune(onlyT1+"‘’“”…•€™ȘșȚț", r) || strings.ContainsRune(lacking, r))
}

// lettersMacro takes a letter, some text in its script, and what to print where that is not set up.
const lettersMacro = `\providecommand\occamletters[3]{\ifdefined\Umathchar#2\else\ifcsname u8:\detokenize{#1}\endcsname#2\else#3\fi\fi}%` + "\n"

func latexText(text string) string {
	var b strings.Builder
	last := rune(0)
	for rest := []rune(norm.NFC.String(text)); len(rest) > 0; {
		r, n := rest[0], 1
		// After the \\ that ends a row, [ and * would be its arguments.
		if last == 0 && (r == '[' || r == '*') || last == r && strings.ContainsRune("-',", r) {
			b.WriteString("{}")
		}
		switch {
		case latexSigns[r] != "":
			b.WriteString(latexSigns[r])
		case strings.ContainsRune(onlyT1, r):
			fmt.Fprintf(&b, `{\ifdefined\Umathchar\else\fontencoding{T1}\selectfont\fi %c}`, r)
		case foreign(r):
			for n < len(rest) && foreign(rest[n]) {
				n++
			}
			fmt.Fprintf(&b, `\occamletters{%c}{%s}{%s}`, r, string(rest[:n]), standIn(string(rest[:n])))
		default:
			b.WriteRune(r)
		}
		last, rest = r, rest[n:]
	}
	return b.String()
}

// standIn writes letters without their accents, or else by their numbers.
func standIn(text string) string {
	var b strings.Builder
	for _, r := range norm.NFKD.String(text) {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case foreign(r):
			fmt.Fprintf(&b, "(U+%04X)", r)
		default:
			b.WriteRune(r)
		}
	}
	return latexText(b.String())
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
	text := b.String() + "\\hline\n\\end{tabular}\n"
	if strings.Contains(text, `\occamletters`) {
		return lettersMacro + text
	}
	return text
}
