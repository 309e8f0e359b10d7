package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/plot"
)

// finite also refuses numbers so large that their differences overflow.
func drawable(x float64) bool { return math.Abs(x) < 1e300 }

// place returns where x lies along the axis.
func (a Axis) place(x float64) float64 {
	if a.Scale == Log {
		return math.Log10(x)
	}
	return x
}

// span returns the places of the axis's ends.
func (a Axis) span(values [][]float64) (low, high float64) {
	switch {
	case a.Min < a.Max:
		return a.place(a.Min), a.place(a.Max)
	case a.Names != nil:
		return -0.6, float64(len(a.Names)) - 0.4
	}
	low, high = math.Inf(1), math.Inf(-1)
	for _, x := range slices.Concat(values...) {
		if x = a.place(x); drawable(x) {
			low, high = min(low, x), max(high, x)
		}
	}
	if low > high {
		return 0, 1
	}
	if a.FromZero {
		low = min(low, 0)
	}
	margin := (high - low) / 25
	if size := max(math.Abs(low), math.Abs(high)); margin <= 1e-14*size || margin < 1e-300 {
		margin = max(size/10, 1e-3)
	}
	if a.FromZero && low == 0 {
		return 0, high + margin
	}
	return low - margin, high + margin
}

// ticks marks an axis of that length. Labels along a horizontal one need more room.
func (a Axis) ticks(low, high, length float64, horizontal bool) (ticks []plot.Tick) {
	if a.Scale == Unmarked {
		return nil
	}
	if a.Scale == Log && high-low <= 2.5 && a.Names == nil {
		if ticks = ratios(low, high, length); len(ticks) > 2 {
			return ticks
		}
		ticks = (Axis{}).ticks(math.Pow(10, low), math.Pow(10, high), length*0.7, horizontal)
		for i := range ticks {
			ticks[i].Value = math.Log10(ticks[i].Value)
		}
		return ticks
	}
	for i, name := range a.Names {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: name})
	}
	if a.Scale == Dates {
		ticks = calendar(low, high, length)
	}
	if len(ticks) > 1 || a.Names != nil {
		return ticks
	}
	// Steps of 1, 2 and 5 are tried from the finest, until the labels have room.
	var finer []plot.Tick
	for power := math.Floor(math.Log10((high - low) / 12)); ; power++ {
		for _, digit := range []float64{1, 2, 5} {
			step := digit * math.Pow(10, power)
			if step < 1 && a.Scale != Linear {
				continue
			}
			ticks, room := []plot.Tick(nil), 19.0
			for k := math.Ceil(low / step); k*step <= high && len(ticks) < 200; k++ {
				label := a.label(k*step, int(power), max(-low, high))
				if ticks = append(ticks, plot.Tick{Value: k * step, Label: label}); horizontal {
					room = max(room, 34, measure(label, fontSize-1)+12)
				}
			}
			if len(ticks) < 2 && len(finer) > 2 { // one mark gives no scale
				return []plot.Tick{finer[0], finer[len(finer)-1]}
			} else if step/(high-low)*length >= room || len(ticks) < 3 {
				return ticks
			}
			finer = ticks
		}
	}
}

// calendar marks the first days of months or years, as many as have room.
func calendar(low, high, length float64) (ticks []plot.Tick) {
	const day = 86400
	if max(-low, high) > 2e6 {
		return nil
	}
	for _, months := range []int{1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000} {
		layout := "Jan 2006"
		if months >= 12 {
			layout = "2006"
		}
		if 30.4*float64(months)/(high-low)*length < measure(layout, fontSize-1)+10 {
			continue
		}
		for month := time.Unix(int64(low)*day, 0).UTC().Year() * 12 / months * months; ; month += months {
			date := time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC)
			if at := float64(date.Unix() / day); at > high {
				return ticks
			} else if at >= low {
				ticks = append(ticks, plot.Tick{Value: at, Label: date.Format(layout)})
			}
		}
	}
	return nil
}

// ratios marks a short logarithmic axis at 1, 2 and 5 times the powers of ten.
func ratios(low, high, length float64) (ticks []plot.Tick) {
	for power := math.Floor(low); power <= high; power++ {
		for _, digit := range []float64{1, 2, 5} {
			if at := power + math.Log10(digit); low <= at && at <= high && (digit == 1 || 0.3/(high-low)*length > 22) {
				ticks = append(ticks, plot.Tick{Value: at, Label: numeral(digit*math.Pow(10, power), 'g', 4)})
			}
		}
	}
	return ticks
}

// label writes a place that is a multiple of 10^power, on an axis that reaches size.
func (a Axis) label(x float64, power int, size float64) string {
	switch {
	case a.Scale == Log:
		return numeral(math.Pow(10, x), 'g', max(3, 1-power))
	case a.Scale == Dates:
		return time.Unix(int64(x)*86400, 0).UTC().Format(time.DateOnly)
	case x == 0:
		return "0"
	case power >= 5 || size < 1e-3:
		return numeral(x, 'g', max(1, int(math.Floor(math.Log10(size)))-power+1))
	}
	return numeral(x, 'f', max(0, -power))
}

var typeset = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−")

// numeral writes a number with a true minus, and with an exponent only if it is far from 1.
func numeral(x float64, format byte, digits int) string {
	text := strconv.FormatFloat(x, format, digits, 64)
	if rounded, _ := strconv.ParseFloat(text, 64); strings.Contains(text, "e+") && math.Abs(rounded) <= 1e6 {
		text = strconv.FormatFloat(rounded, 'f', 0, 64)
	}
	return typeset.Replace(text)
}
