package prior

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/regression/code"
)

// A shrinkage is a prior under which several coefficients are normal, with scales
// that are learnt together. Its arguments and their defaults are brms's.
type shrinkage struct {
	name      string
	arguments []string
	defaults  []float64
	// scales declares the parameters, whose names start with name, and returns the
	// Stan of the n scales. unit is the noise's scale, or 1.
	scales func(p *code.Program, name string, n int, args []float64, unit string) string
}

// autoscale is the last argument of every shrinkage: 1 to measure it in the noise's scale.
const autoscale = "autoscale"

var shrinkages map[string]shrinkage

func init() { // their scales are slots, which refer to the table
	shrinkages = map[string]shrinkage{
		"horseshoe": {"horseshoe", []string{"df", "scale_global", "df_global", "scale_slab", "df_slab", "par_ratio", autoscale}, []float64{1, 1, 1, 2, 4, 0, 1}, horseshoe},
		"r2d2":      {"R2D2", []string{"mean_R2", "prec_R2", "cons_D2", autoscale}, []float64{0.5, 2, 0.5, 1}, r2d2},
	}
}

// Shrinks reports whether d is a joint prior of several coefficients, such as the horseshoe.
func (d Dist) Shrinks() bool { return shrinkages[d.Form].scales != nil }

func (s shrinkage) read(d *Dist, call *expr.Node) (err error) {
	copy(d.Args[:], s.defaults)
	for i, arg := range call.Args {
		if arg.Key != "" {
			i = slices.Index(s.arguments, arg.Key)
		}
		switch {
		case i < 0 || i >= len(s.arguments):
			return fmt.Errorf("write it as %s(%s), of which any may be left out", s.name, strings.Join(s.arguments, ", "))
		case s.arguments[i] != autoscale:
			if d.Args[i], err = number(arg, s.arguments[i], true); err != nil {
				return err
			} else if s.arguments[i] == "mean_R2" && d.Args[i] >= 1 {
				return fmt.Errorf("its %s must be below 1", s.arguments[i])
			}
		case arg.Is(expr.Name, "TRUE") || arg.Is(expr.Name, "FALSE"):
			d.Args[i] = expr.Truth(arg.Text == "TRUE")
		default:
			return fmt.Errorf("%s is TRUE or FALSE", autoscale)
		}
	}
	return nil
}

// describe spells the prior with the arguments that are not the defaults.
func (s shrinkage) describe(d Dist) string {
	var given []string
	for i, name := range s.arguments {
		if name == autoscale && d.Args[i] == 0 {
			given = append(given, name+" = FALSE")
		} else if d.Args[i] != s.defaults[i] {
			given = append(given, name+" = "+code.Number(d.Args[i]))
		}
	}
	return s.name + "(" + strings.Join(given, ", ") + ")"
}

// shrink defines a vector of n coefficients under d.
func shrink(p *code.Program, name string, n int, d Dist, noise string) {
	s := shrinkages[d.Form]
	if !p.HasScalar(noise) || d.Args[len(s.arguments)-1] == 0 {
		noise = "1"
	}
	p.Parameters.Add("vector[%d] %s_z; // under %s", n, name, d)
	p.Priors.Add("target += std_normal_lpdf(%s_z);", name)
	p.Derive(fmt.Sprintf("vector[%d]", n), name, name+"_z .* "+s.scales(p, name, n, d.Args[:], noise), "")
}

// horseshoe is the regularised one of Piironen and Vehtari (2017, arXiv:1707.01694).
func horseshoe(p *code.Program, name string, n int, args []float64, unit string) string {
	df, global, globalDF, slab, slabDF := args[0], args[1], args[2], args[3], args[4]
	Vector(p, name+"_local", slices.Repeat([]*Slot{{Upper: inf, Dist: New("student_t", df, 0, 1)}}, n), "")
	Scalar(p, name+"_global", &Slot{Upper: inf, Dist: New("student_t", globalDF, 0, global)}, "")
	Scalar(p, name+"_slab", &Slot{Upper: inf, Dist: New("inv_gamma", slabDF/2, slabDF/2)}, "")
	return fmt.Sprintf("inv_sqrt(inv_square(%s * %s_global * %[2]s_local) + inv(%s * %[2]s_slab))", unit, name, code.Number(slab*slab))
}

// r2d2 shares a beta prior on R² among the coefficients (Zhang, Naughton, Bondell and Reich 2020, arXiv:1609.00046).
func r2d2(p *code.Program, name string, n int, args []float64, unit string) string {
	mean, precision, concentration := args[0], args[1], args[2]
	Scalar(p, name+"_r2", &Slot{Upper: 1, Dist: New("beta", mean*precision, (1-mean)*precision)}, "")
	p.Parameters.Add("simplex[%d] %s_share;", n, name)
	p.Priors.Add("target += dirichlet_lpdf(%s_share | rep_vector(%s, %d));", name, code.Number(concentration), n)
	return fmt.Sprintf("(%s * sqrt(%s_share * %[2]s_r2 / (1 - %[2]s_r2)))", unit, name)
}

// CountRows settles a horseshoe whose global scale is given as par_ratio, which is over the root of the rows' count.
func (d *Dist) CountRows(n int) {
	if d.Form == "horseshoe" && d.Args[5] > 0 {
		d.Args[1], d.Args[5] = d.Args[5]/math.Sqrt(float64(n)), 0
	}
}
