package render

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// What fits a screen.
const (
	screenWidth      = 88
	screenParameters = 24
	screenRows       = 12 // of any other list
	screenColumns    = 10
	labelWidth       = 40
)

// A Style says how text is written.
type Style struct {
	Colour bool // use the terminal's colours
	All    bool // leave nothing out
}

func (s Style) paint(code, text string) string {
	if !s.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Strong marks a heading.
func (s Style) Strong(text string) string { return s.paint("1", text) }

// Faint marks what may be skipped.
func (s Style) Faint(text string) string { return s.paint("2", text) }

// Caution marks a warning.
func (s Style) Caution(text string) string { return s.paint("33", text) }

func (s Style) limit(n int) int {
	if s.All {
		return math.MaxInt
	}
	return n
}

// Text returns the summary of f for a terminal.
func Text(f *fit.Fit, style Style) string {
	s := &f.Summary
	heading := []string{style.Strong(spell.Line(Title(s)))}
	if s.Formula != "" {
		heading[0] += ": " + spell.Line(s.Formula)
	}
	if setting := Setting(s); setting != "" {
		heading = append(heading, spell.Line(setting))
	}
	blocks := [][]string{heading, style.priors(s.Priors)}
	blocks = append(blocks, style.parameters(f)...)
	if s.Derived != nil {
		blocks = append(blocks, Style{Colour: style.Colour, All: true}.Grid(SummaryGrid(s.Derived, s.Interval)))
	}
	if s.Calibration != nil {
		blocks = append(blocks, style.Grid(Calibration(s.Calibration)))
	}
	for _, t := range s.Tables {
		blocks = append(blocks, style.Grid(Table(t, style.limit(screenRows), style.limit(screenColumns))))
	}
	var notes []string
	for _, note := range s.Notes {
		notes = append(notes, Wrap("Note: ", note)...)
	}
	blocks = append(blocks, style.some(s.Rules, 2*screenRows), style.selection(s.Selection), style.Facts(Facts(s)), notes, append(style.verdict(s), style.checks(s.Checks)...))

	return Paragraphs(blocks...)
}

func (s Style) omitted(what string) string {
	return s.Faint("Not shown: " + what + ". Add --all to see them.")
}

// some returns the first n lines.
func (s Style) some(lines []string, n int) []string {
	var shown []string
	for _, line := range lines[:min(len(lines), s.limit(n))] {
		shown = append(shown, spell.Line(line))
	}
	if left := len(lines) - len(shown); left > 0 {
		shown = append(shown, s.omitted(spell.Count(left, "line")))
	}
	return shown
}

func (s Style) priors(priors []fit.Prior) []string {
	if len(priors) == 0 {
		return nil
	}
	var lines []string
	for _, p := range priors {
		statement, remark := Prior(p)
		if remark != "" {
			statement += "  (" + remark + ")"
		}
		lines = append(lines, "  "+statement)
	}
	return append([]string{s.Strong("Priors")}, s.some(lines, screenRows)...)
}

func (s Style) parameters(f *fit.Fit) (blocks [][]string) {
	all := f.Summary.Parameters
	shown := all
	if !s.All {
		shown = fitting.Leading(all, screenParameters)
	}
	columns := Columns(f)
	constant := map[string]bool{}
	for _, p := range shown {
		constant[p.Name] = p.Constant
	}
	for _, g := range estimates(shown, f.Summary.Interval) {
		lines := s.Grid(g)
		width := runewidth.StringWidth(s.plain().Grid(Grid{Header: g.Header, Rows: g.Rows})[0])
		for i, row := range g.Rows {
			picture := histogram(columns[row[0]])
			if constant[row[0]] {
				picture = "constant"
			}
			if picture != "" {
				lines[i+1] = runewidth.FillRight(lines[i+1], width) + "  " + picture
			}
		}
		blocks = append(blocks, lines)
	}
	if left := Omitted(all, shown); left != "" {
		if len(blocks) == 0 {
			blocks = [][]string{nil}
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], s.omitted(left))
	}
	return blocks
}

func (s Style) plain() Style { return Style{All: s.All} }

// Grid lays out a table, with the numbers of a column aligned on their points.
func (s Style) Grid(g Grid) []string {
	lines := make([]string, 1+len(g.Rows))
	for j, title := range g.Header {
		cells := []string{spell.Shorten(title, s.limit(labelWidth*2/3))}
		decimals := 0
		for _, row := range g.Rows {
			cells, decimals = append(cells, spell.Shorten(row[j], s.limit(labelWidth))), max(decimals, fraction(row[j]))
		}
		width := 0
		for i := range cells {
			if i > 0 && j >= g.labels() {
				cells[i] += strings.Repeat(" ", decimals-fraction(cells[i]))
			}
			width = max(width, runewidth.StringWidth(cells[i]))
		}
		for i, cell := range cells {
			if j < g.labels() {
				lines[i] += runewidth.FillRight(cell, width) + "  "
			} else {
				lines[i] += runewidth.FillLeft(cell, width) + "  "
			}
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	lines[0] = s.Faint(lines[0])
	if g.Title != "" {
		lines = slices.Insert(lines, 0, s.Strong(spell.Line(g.Title)))
	}
	if g.Footer != "" {
		lines = append(lines, s.omitted(g.Footer))
	}
	return lines
}

// fraction is the length of a number from its point on.
func fraction(number string) int {
	if i := strings.IndexByte(number, '.'); i >= 0 {
		return len(number) - i
	}
	return 0
}

// Facts lays out labelled lines.
func (s Style) Facts(facts []Fact) []string {
	width := 0
	for _, f := range facts {
		width = max(width, runewidth.StringWidth(spell.Line(f.Label)))
	}
	var lines []string
	for _, f := range facts {
		lines = append(lines, runewidth.FillRight(spell.Line(f.Label), width)+"  "+spell.Line(f.Text))
	}
	return lines
}

// histogram draws the draws within three standard deviations of their mean.
func histogram(draws []float64) string {
	const bins = 12
	var mean, squares float64
	low, high := math.Inf(1), math.Inf(-1)
	for _, x := range draws {
		mean, low, high = mean+x/float64(len(draws)), min(low, x), max(high, x)
	}
	for _, x := range draws {
		squares += (x - mean) * (x - mean)
	}
	reach := 3 * math.Sqrt(squares/float64(len(draws)))
	low, high = max(low, mean-reach), min(high, mean+reach)
	if !(low < high) || !finite.Is(high-low) {
		return ""
	}
	var counts [bins]int
	for _, x := range draws {
		if low <= x && x <= high {
			counts[min(bins-1, int(bins*((x-low)/(high-low))))]++
		}
	}
	bars, most := []rune("▁▂▃▄▅▆▇█"), max(1, slices.Max(counts[:]))
	picture := make([]rune, bins)
	for i, n := range counts {
		picture[i] = bars[(n*(len(bars)-1)+most/2)/most]
	}
	return string(picture)
}

// selection gives each candidate a bar, which is longest for the best score.
func (s Style) selection(choice *fit.Selection) []string {
	const barWidth = 24
	if choice == nil || len(choice.Values) == 0 {
		return nil
	}
	n, best := len(choice.Values), max(0, slices.Index(choice.Values, choice.Best))
	step := 1 + (n-1)/s.limit(screenRows) // a long list is thinned about its best
	g := Grid{Header: []string{choice.Over, cmp.Or(choice.Score, "score")}}
	var merits []float64
	low, high := math.Inf(1), math.Inf(-1)
	for i := best % step; i < n; i += step {
		merit := float64(choice.Scores[i])
		g.Rows = append(g.Rows, []string{Number(float64(choice.Values[i])), digits(merit, 5)})
		if choice.Minimised {
			merit = -merit
		}
		if merits = append(merits, merit); finite.Is(merit) {
			low, high = min(low, merit), max(high, merit)
		}
	}
	if left := n - len(g.Rows); left > 0 {
		g.Footer = spell.Count(left, "candidate")
	}
	lines, width := s.Grid(g), 0
	for _, line := range s.plain().Grid(g)[:1+len(merits)] {
		width = max(width, runewidth.StringWidth(line))
	}
	for i, merit := range merits {
		if !finite.Is(merit) {
			continue
		}
		length := barWidth
		if high > low {
			length = 1 + int(math.Round((barWidth-1)*((merit-low)/(high-low))))
		}
		lines[i+1] = runewidth.FillRight(lines[i+1], width) + "  " + strings.Repeat("▇", length)
		if i == best/step {
			lines[i+1] += s.Strong(" best")
		}
	}
	return lines
}

func (s Style) verdict(summary *fit.Summary) []string {
	colour := "32"
	if !summary.Verdict.OK() {
		colour = "1;31"
	}
	lines := Wrap("", Verdict(summary))
	for i := range lines {
		lines[i] = s.paint(colour, lines[i])
	}
	for _, problem := range summary.Verdict.Problems {
		lines = append(lines, Wrap("- ", problem)...)
	}
	return lines
}

// Wrap breaks text into lines that fit a screen, and hang from the prefix.
func Wrap(prefix, text string) []string {
	lines, indent := []string{prefix}, strings.Repeat(" ", len(prefix))
	for i, word := range strings.Fields(spell.Line(text)) {
		last := &lines[len(lines)-1]
		switch {
		case i == 0:
			*last += word
		case runewidth.StringWidth(*last)+1+runewidth.StringWidth(word) > screenWidth:
			lines = append(lines, indent+word)
		default:
			*last += " " + word
		}
	}
	return lines
}
