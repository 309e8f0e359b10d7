package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Layouts of a date, as package time writes them.
var (
	plainDates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2006年1月2日", "2006-Jan-2",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2/Jan/2006", "02Jan2006", "2 Jan 06", "2-Jan-06", "02Jan06",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Jan-2-2006",
	}
	dayFirst   = []string{"2/1/2006", "2-1-2006", "2.1.2006", "2/1/06", "02.01.06"}
	monthFirst = []string{"1/2/2006", "1-2-2006", "1.2.2006", "1/2/06", "01.02.06"}
	clocks     = []string{
		"", " 15:04:05", "T15:04:05", "T15:04:05Z07:00", " 15:04:05Z07:00", " 15:04:05Z07", " 15:04:05 -0700", "T15:04:05-0700", " 15:04:05 UTC",
		" 15:04", "T15:04", "T15:04Z07:00", " 3:04:05 PM", " 3:04 PM", " 3:04:05 pm", " 3:04 pm", ", 15:04:05", ", 15:04", ", 3:04:05 PM", ", 3:04 PM",
	}
	dateShape = regexp.MustCompile(`^\w{1,9},?[-/. ]\w{1,9},?[-/. ]\w|^\d\d[A-Za-z]{3}\d\d|^\d{4}年`)
	// What says nothing: a weekday, and the ending of 15th.
	ornament = regexp.MustCompile(`(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(\d)(?:st|nd|rd|th)\b`)
	// Dates in another language or time zone, or in which any part could be the year.
	otherDate = regexp.MustCompile(`^(\d\d?[-. ]+(de )?\pL{3,10}[-., ]+(de )?(19|20)\d\d\b|\d{4}[-/]\d\d?[-/]\d\d?[ T]\d|\d\d?[-/.]\d\d?[-/.](19|20)\d\d\b|[0-3]\d-[0-3]\d-\d\d$)`)
)

// A dateReader tries the layout that last worked first, so a column of one
// layout costs one attempt a cell.
type dateReader struct {
	dates   []string
	last    string
	century int // as in Settings

	// The range of the years that had two digits, which package time puts in 1969 to 2068.
	earliest, latest int
}

func newDateReader(century int, ordered ...[]string) *dateReader {
	return &dateReader{dates: slices.Concat(plainDates, slices.Concat(ordered...)), last: time.DateOnly, century: century, earliest: math.MaxInt}
}

// read returns days since 1970, or NaN.
func (r *dateReader) read(cell string) float64 {
	t, ok := r.parse(cell)
	if !ok {
		return math.NaN()
	}
	if year := t.Year(); !strings.Contains(r.last, "2006") {
		r.earliest, r.latest = min(r.earliest, year), max(r.latest, year)
		if r.century != 0 {
			t = t.AddDate(r.century+((year-r.century)%100+100)%100-year, 0, 0)
		}
	}
	return days(t)
}

func (r *dateReader) parse(cell string) (time.Time, bool) {
	if len(cell) < 6 || len(cell) > 45 {
		return time.Time{}, false
	}
	if t, err := time.Parse(r.last, cell); err == nil || !dateShape.MatchString(cell) {
		return t, err == nil
	}
	cell, times := ornament.ReplaceAllString(cell, "$1"), clocks[:1]
	if strings.Contains(cell, ":") {
		times = clocks[1:]
	}
	for _, date := range r.dates {
		for _, clock := range times {
			if t, err := time.Parse(date+clock, cell); err == nil {
				r.last = date + clock
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// sureOfCentury reports whether the two-digit years can only mean what package
// time takes them for: none lies far ahead, and if they fall in both centuries
// they are a short run, such as 98 to 03.
func (r *dateReader) sureOfCentury() bool {
	const ahead, run = 5, 40
	return r.latest <= time.Now().Year()+ahead && (r.latest < 2000 || r.earliest >= 2000 || r.latest-r.earliest <= run)
}

func looksLikeDate(cell string) bool {
	return len(cell) > 5 && dateShape.MatchString(cell) && !math.IsNaN(newDateReader(0, dayFirst, monthFirst).read(cell))
}

// A dating is a column's labels read with one order of day and month.
type dating struct {
	*dateReader
	order  string
	values []float64
	found  int
}

func readDates(labels []string, order string, century int) dating {
	layouts := dayFirst
	if order == "mdy" {
		layouts = monthFirst
	}
	d := dating{dateReader: newDateReader(century, layouts), order: order, values: slices.Repeat([]float64{math.NaN()}, len(labels))}
	for k, label := range labels {
		if k-d.found > len(labels)/2+10 || k-d.found > d.found+1000 {
			break // not this order, or no dates at all
		}
		if d.values[k] = d.read(label); !math.IsNaN(d.values[k]) {
			d.found++
		}
	}
	return d
}

func (d *draft) asDates(s Settings) bool {
	labels := d.words.labels
	if d.plain > 0 && 2*d.plain >= d.present {
		return false
	}
	if !slices.ContainsFunc(labels[:min(len(labels), 20)], looksLikeDate) {
		return d.asOtherDates()
	}
	chosen, other := readDates(labels, "dmy", s.Century), readDates(labels, "mdy", s.Century)
	if s.Dates == "mdy" || s.Dates == "" && other.found > chosen.found {
		chosen, other = other, chosen
	}
	dates, twoWays := 0, -1
	for k, x := range chosen.values {
		y := other.values[k]
		if !math.IsNaN(x) || !math.IsNaN(y) {
			dates += d.counts[k]
		}
		if twoWays < 0 && x != y && !math.IsNaN(x+y) {
			twoWays = k
		}
	}
	if 2*dates < d.present {
		return d.asOtherDates()
	}
	dotted := twoWays >= 0 && strings.Contains(labels[twoWays][:3], ".") // by custom, the day comes first
	if d.how.Century = s.Century; s.Dates != "" || chosen.found > other.found || dotted {
		d.how.Dates = chosen.order
	}
	if chosen.latest > 0 && s.Century == 0 {
		if d.century = hinted; !chosen.sureOfCentury() {
			k := slices.Index(chosen.values, slices.MaxFunc(chosen.values, cmp.Compare))
			d.century, d.doubt = open, fmt.Errorf("in column %q, %s, which could be in %d or %d; give the first of the hundred years that they fall in, as in --century 1900 or --century 1950",
				d.builder.name, d.cell(k), chosen.latest-100, chosen.latest)
		}
	}
	if twoWays >= 0 && s.Dates == "" {
		if d.order = hinted; chosen.found == other.found && !dotted {
			d.order, d.doubt = open, fmt.Errorf("in column %q, %s, which could have the day or the month first; say which with --dates dmy or --dates mdy", d.builder.name, d.cell(twoWays))
		}
	}
	values := chosen.values
	if d.plain > 0 { // a number among dates is a stray
		d.label()
		values = padded(values, len(d.words.labels), 0, math.NaN())
		d.Column.values = slices.Repeat([]float64{math.NaN()}, d.rows)
	}
	d.settle(Date, values)
	return true
}

// asOtherDates keeps dates that cannot be read from passing for labels.
func (d *draft) asOtherDates() bool {
	sample := d.words.labels[:min(len(d.words.labels), 20)]
	alike := slices.DeleteFunc(slices.Clone(sample), func(label string) bool { return !otherDate.MatchString(label) })
	if 2*len(alike) <= len(sample) {
		return false
	}
	k := slices.IndexFunc(sample, func(label string) bool { return otherDate.MatchString(label) && !looksLikeDate(label) })
	d.doubt = fmt.Errorf("in column %q, %s, which looks like a date but cannot be read as one; write dates as 2024-12-31, or give --text if the column holds labels",
		d.builder.name, d.cell(max(k, 0)))
	d.settle(Date, slices.Repeat([]float64{math.NaN()}, len(d.words.labels)))
	return true
}
