package table

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Layouts of a date, as package time writes them.
var (
	plainDates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "02.01.06",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "02Jan2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
	}
	dayFirst   = []string{"2/1/2006", "2-1-2006", "2/1/06"}
	monthFirst = []string{"1/2/2006", "1-2-2006", "1/2/06"}
	clocks     = []string{
		"", " 15:04:05", "T15:04:05", "T15:04:05Z07:00", " 15:04:05Z07:00", " 15:04:05Z07", " 15:04:05 -0700", "T15:04:05-0700", " 15:04:05 UTC",
		" 15:04", "T15:04", "T15:04Z07:00", " 3:04:05 PM", " 3:04 PM",
	}
	dateShape = regexp.MustCompile(`^\w{1,9}[-/. ]\w{1,9},?[-/. ]\d|^\d\d[A-Za-z]{3}\d{4}`)
)

// A dateReader tries the layout that last worked first, so a column of one
// layout costs one attempt a cell.
type dateReader struct {
	dates []string
	last  string
}

func newDateReader(ordered ...[]string) *dateReader {
	return &dateReader{dates: slices.Concat(plainDates, slices.Concat(ordered...)), last: time.DateOnly}
}

// read returns days since 1970, or NaN.
func (r *dateReader) read(cell string) float64 {
	if len(cell) < 6 || len(cell) > 45 {
		return math.NaN()
	}
	if t, err := time.Parse(r.last, cell); err == nil {
		return days(t)
	}
	if !dateShape.MatchString(cell) {
		return math.NaN()
	}
	times := clocks[:1]
	if strings.Contains(cell, ":") {
		times = clocks[1:]
	}
	for _, date := range r.dates {
		for _, clock := range times {
			if t, err := time.Parse(date+clock, cell); err == nil {
				r.last = date + clock
				return days(t)
			}
		}
	}
	return math.NaN()
}

func looksLikeDate(cell string) bool {
	return dateShape.MatchString(cell) && !math.IsNaN(newDateReader(dayFirst, monthFirst).read(cell))
}

// readDates reads labels with one order of day and month, and counts the dates.
func readDates(labels []string, order []string) (values []float64, found int) {
	r := newDateReader(order)
	values = slices.Repeat([]float64{math.NaN()}, len(labels))
	for k, label := range labels {
		if k-found > len(labels)/2+1 || k-found > found+1000 {
			break // not this order, or no dates at all
		}
		if values[k] = r.read(label); !math.IsNaN(values[k]) {
			found++
		}
	}
	return values, found
}
