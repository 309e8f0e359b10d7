package classical

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/kernel"
)

const notConverged = "the search for the kernel's parameters did not converge; simplify the kernel, or add restarts"

func kernelDemand(units design.Units) design.Demand {
	return design.Demand{Task: fit.Regression, Features: formula.Offsets, Intercept: design.Optional, Levels: design.EveryLevel, Units: units, Sorted: true}
}

var (
	kernelNumber = regexp.MustCompile(`(?:(\w+)=)?(\[[^\]]*\]|\b\d[\d.]*(?:e[-+]?\d+)?)`)
	kernelNames  = map[string]string{"": "signal_variance", "length": "length_scale"}
)

// kernel records a fitted kernel, with a parameter for each of its numbers.
func (p *study) kernel(k string, warnings []string, converged bool, cure string) {
	found, total, seen := kernelNumber.FindAllStringSubmatch(k, -1), map[string]int{}, map[string]int{}
	for _, match := range found {
		total[match[1]]++
	}
	for _, match := range found {
		numbers := strings.Split(strings.Trim(match[2], "[]"), ",")
		seen[match[1]]++
		for j, text := range numbers {
			var labels []string
			if total[match[1]] > 1 {
				labels = append(labels, strconv.Itoa(seen[match[1]]))
			}
			if len(numbers) > 1 {
				labels = append(labels, p.Names[j])
			}
			name := cmp.Or(kernelNames[match[1]], match[1])
			if labels != nil {
				name += "[" + strings.Join(labels, ":") + "]"
			}
			x, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
			p.point(name, x)
		}
	}
	p.note("the kernel is %s", regexp.MustCompile(`\d+\.\d{5,}(e[-+]?\d+)?`).ReplaceAllStringFunc(k, func(text string) string {
		x, _ := strconv.ParseFloat(text, 64)
		return fmt.Sprintf("%.4g", x)
	}))
	if p.Summary.Warnings = append(p.Summary.Warnings, warnings...); !converged {
		p.Summary.Fail(cure)
	}
}

// KernelChoice is the kernel of a machine that has no variance to learn.
type KernelChoice struct {
	Kernel kernel.Kernel
	Gamma  float64
}

func (k KernelChoice) kernel() (kernel.Kernel, error) {
	if k.Gamma == 0 {
		return k.Kernel, nil
	}
	name, args, _ := strings.Cut(strings.TrimSuffix(cmp.Or(k.Kernel.String(), "rbf"), ")"), "(")
	if name != "rbf" && name != "polynomial" || strings.ContainsAny(args, "()") {
		return k.Kernel, errors.New("--gamma applies to one rbf or polynomial kernel; in an expression, write rbf(gamma=…)")
	}
	return kernel.Parse(fmt.Sprintf("%s(%sgamma=%v)", name, strings.TrimPrefix(args+", ", ", "), k.Gamma))
}
