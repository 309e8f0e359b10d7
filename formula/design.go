package formula

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/table"
)

// A Design is a table's rows as numbers, all of them finite. Its slices may be
// the table's own, and must not be changed.
type Design struct {
	// Rows lists, from 0, the table's rows that have every cell needed. All
	// else in the design has an element for each of these.
	Rows []int

	Left
	Predictor
	Others []Predictor // of the second formulas

	Fixed map[string]float64 // the parameters that the formula gives values
	Tied  map[string]string  // those that equal another, as in sigma2 = "sigma1"

	// Notes is what a user should hear of, such as the count of dropped rows.
	Notes []string
}

// A Response is what stands before the ~.
type Response struct {
	Name string
	// Values holds numbers, or indices into Levels.
	Values []float64
	// Levels is nil for numbers. False comes before true.
	Levels []string
	// Ordered means that the order of the classes is theirs, not the alphabet's.
	Ordered bool

	others  []float64     // that count among the classes of numbers, whether or not a row has them
	written *table.Column // of numbers that a column gives as they stand
}

// CheckClasses refuses numbers whose labels [Response.Classes] would merge, such
// as 1.1 and 1.10. Both 1 and 1.0 are just the class 1.
func (r Response) CheckClasses() error {
	if r.written == nil {
		return nil
	}
	labels, codes := r.written.Levels()
	first := map[float64]int32{}
	whole := func(code int32) string { return strings.TrimSuffix(labels[code], ".0") }
	for i, x := range r.Values {
		if other, seen := first[x]; !seen {
			first[x] = codes[i]
		} else if whole(other) != whole(codes[i]) {
			return fmt.Errorf("%s has both %q and %q, which are one number; write factor(%[1]s) if they are two classes, or as.numeric(%[1]s) if they are one", r.Name, labels[other], labels[codes[i]])
		}
	}
	return nil
}

// Classes returns the response as labels and, for each row, an index into them.
// Numbers become the labels of their distinct values, ascending.
func (r Response) Classes() (labels []string, codes []int) {
	codes = make([]int, len(r.Values))
	if r.Levels != nil {
		for i, x := range r.Values {
			codes[i] = int(x)
		}
		return r.Levels, codes
	}
	labels, narrow := table.Numbers(r.Name, slices.Concat(r.Values, r.others)).Levels()
	for i, code := range narrow[:len(codes)] {
		codes[i] = int(code)
	}
	return labels, codes
}

// A Predictor is the right-hand side of one formula.
type Predictor struct {
	Parameter string // what a second formula is for, such as "sigma"

	Intercept bool
	// Curve is nil unless the formula is non-linear. It then has no terms.
	Curve *Curve
	// X has the columns of R's model.matrix, in its order, but for the
	// intercept. It is nil if there are no such columns, or no rows.
	X *mat.Dense
	// Names are the distinct names of X's columns: "wt", "tension=low", "wt:hp".
	Names  []string
	Offset []float64 // nil without offset()
	// Sources says what each column of X is made of.
	Sources []Source
	// Averaged lists the rows of X that [Use.AverageUnseen] applied to, some perhaps twice.
	Averaged []int

	Groups     []Group
	Structured []Structured
	Smooths    []Smooth
	Imputed    []Imputed
	Specials   []Special
}

// A Source is what a column of a design is made of.
type Source struct {
	Term             int // its number in the formula, from 0
	Factors, Numbers int // how many of each are multiplied
}

// A Group is a set of effects that vary over the levels of a grouping, with a
// covariance matrix of their own. (x || g) gives one Group for each effect.
type Group struct {
	Name   string   // the grouping: "subject", "school:class"
	Levels []string // those of the rows that the coding was learnt from
	New    []string // the other labels in these rows
	Index  []int    // each row's position in Levels followed by New
	// Link is the ID of (x | ID | g). Groups of one Link and Name are correlated.
	Link string

	Effects []string   // the names of Z's columns; the intercept's is "intercept"
	Z       *mat.Dense // nil if there are no rows
	// Products lists the effects whose column of Z is a stand-in, as in (mo(x) | g).
	Products []Varying
}

// A Varying is a group's effect that adds to the coefficient of a [Product]. Both are positions.
type Varying struct{ Effect, Product int }

// A Structured is the group term of mm(), gr(cov = ) or gr(dist = "student"). Each row has a weighted sum of
// the effects of its members, which stand in place of Index.
type Structured struct {
	Group
	Members  []Member
	Student  bool
	Specific bool // each member moves one threshold of an ordinal response, as in (cs(1) | g)
	// Covariance is that of the levels, or nil if they are independent. Only
	// the design that the coding was learnt from has it.
	Covariance *mat.Dense
}

// A Member is one of the levels that each row belongs to.
type Member struct {
	Index   []int
	Weights []float64
	Z       *mat.Dense // as in a [Group], whose own is the first member's
}

// A Smooth is the penalised part of a spline: a curve Z·u, where the u are
// independent with equal variance. The straight part is a column of X. Over the
// rows that the coding was learnt from, Z's columns are orthogonal to each other
// and to a straight line, and a row's mean squared length is 1.
type Smooth struct {
	Name string     // "s(x)", or "s(x):g=a"
	Z    *mat.Dense // nil if there are no rows
}
