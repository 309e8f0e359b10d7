package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/table"
)

// A richText is a text, whole or in runs of one font.
type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

var escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescape decodes the characters that XML cannot hold, such as _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(code string) string {
		r, _ := strconv.ParseInt(code[2:6], 16, 32) // the pattern has made sure
		return strings.Trim(string(rune(r)), "\x00")
	})
}

func (t richText) String() string { return unescape(t.Text + strings.Join(t.Runs, "")) }

func (b *book) readTexts(part string) error {
	var shared struct {
		Items []richText `xml:"si"`
	}
	err := unmarshal(b, part, &shared)
	for _, item := range shared.Items {
		b.texts = append(b.texts, item.String())
	}
	return err
}

// A style is what a number's format says of its meaning.
type style struct {
	kind  table.Kind
	unit  table.Unit
	clock bool // it shows a time of day, perhaps of a date
}

func (b *book) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var sheet struct {
		Formats []format `xml:"numFmts>numFmt"`
		Styles  []format `xml:"cellXfs>xf"`
	}
	err := unmarshal(b, part, &sheet)
	codes := map[int]string{}
	for _, f := range sheet.Formats {
		codes[f.ID] = f.Code
	}
	for _, s := range sheet.Styles {
		code, own := codes[s.ID]
		if !own {
			code = builtIn(s.ID)
		}
		b.styles = append(b.styles, styleOf(code))
	}
	return err
}

// builtIn returns a format with the meaning of a numbered one (ECMA-376, 18.8.30).
func builtIn(id int) string {
	switch {
	case id == 9 || id == 10:
		return "0%"
	case id == 46:
		return "[h]:mm"
	case id >= 18 && id <= 21 || id == 32 || id == 33 || id == 45 || id == 47:
		return "h:mm"
	case id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 50 && id <= 58:
		return "yyyy-mm-dd"
	}
	return "0"
}

var (
	elapsed = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	// What a format only shows: quoted or escaped text, padding, colours and locales.
	literal = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p`)
)

func styleOf(code string) style {
	code = strings.ToLower(code)
	tokens, _, _ := strings.Cut(literal.ReplaceAllStringFunc(code, func(part string) string {
		return strings.Repeat("h", len(elapsed.FindString(part)))
	}), ";")
	clock := strings.ContainsAny(tokens, "hs")
	switch {
	case strings.ContainsAny(tokens, "dy") || strings.Contains(tokens, "m") && !clock:
		return style{kind: table.Date}
	case clock:
		return style{unit: table.Days, clock: !elapsed.MatchString(code)}
	case strings.Contains(tokens, "%"):
		return style{unit: table.Percent}
	}
	return style{}
}

// A rawCell is the element c.
type rawCell struct {
	kind, style string
	value       string
	inline      richText
	formula     bool
}

var errUncalculated = errors.New("is a formula that was never calculated; open the workbook in a spreadsheet program, and save it")

// meaning returns the cell, which is NaN if it is an error.
func (b *book) meaning(c rawCell) (table.Cell, error) {
	text := func(s string) (table.Cell, error) {
		return table.Cell{Kind: table.Text, Text: s, Present: s != ""}, nil
	}
	switch {
	case c.kind == "inlineStr":
		return text(c.inline.String())
	case c.kind == "str" || c.kind == "d": // a formula's text, or a date in ISO 8601
		return text(unescape(c.value))
	case c.value == "" && c.formula:
		return table.Cell{Fault: errUncalculated}, nil
	case c.kind == "e":
		return table.Cell{Value: math.NaN(), Present: true}, nil
	case c.value == "":
		return table.Cell{}, nil
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(c.value), 64)
	switch {
	case err != nil:
		return table.Cell{}, fmt.Errorf("%.30q is no number", c.value)
	case c.kind == "s" && !(x >= 0 && x < float64(len(b.texts))):
		return table.Cell{}, fmt.Errorf("there is no text %g", x)
	case c.kind == "s":
		return text(b.texts[int(x)])
	case c.kind == "b":
		return table.Cell{Kind: table.Bool, Value: x, Present: true}, nil
	}
	var s style
	if k, err := strconv.Atoi(c.style); err == nil && k >= 0 && k < len(b.styles) {
		s = b.styles[k]
	}
	if s.clock && x > 366 { // no one counts a year in hours and minutes
		s = style{kind: table.Date}
	}
	cell := table.Cell{Kind: s.kind, Unit: s.unit, Value: x, Present: true}
	switch {
	case s.kind == table.Date:
		cell.Value = b.date(x)
	case math.Abs(x) >= 1<<53 && strings.Trim(c.value, "-0123456789") == "":
		cell.Text = c.value // an identifier, which a program other than Excel wrote
	}
	return cell, nil
}

// date turns a serial number into days since 1970.
func (b *book) date(serial float64) float64 {
	switch {
	case b.from1904:
		return serial - 24107
	case serial > 0 && serial < 60: // the serial numbers count a 29 February 1900
		serial++
	}
	return serial - 25569
}

// readCell decodes a cell's content, by hand for speed, once its start is read.
func readCell(d *xml.Decoder, c *rawCell) error {
	for inValue := false; ; {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			switch inValue = t.Name.Local == "v"; {
			case t.Name.Local == "is":
				err = d.DecodeElement(&c.inline, &t)
			case !inValue:
				c.formula, err = c.formula || t.Name.Local == "f", d.Skip()
			}
			if err != nil {
				return err
			}
		case xml.CharData:
			if inValue {
				c.value += string(t)
			}
		case xml.EndElement:
			if !inValue {
				return nil
			}
			inValue = false
		}
	}
}
