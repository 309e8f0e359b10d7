package term

import (
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/frame"
)

// Times returns the Stan of x·b, where x has the design's shape. The program may define b only later.
func (l *Linear) Times(p *code.Program, name string, x linalg.Matrix) string {
	if l.Back.Rows == 0 {
		return p.Columns(name, x, "") + " * " + l.Sampled()
	}
	var sum []string
	if l.X.Cols > 0 {
		sum = append(sum, p.Columns(name, frame.Product(x, l.Back), "")+" * "+l.Sampled())
	}
	if l.Constant != nil {
		constant := frame.Product(x, linalg.Wrap(len(l.Constant), 1, l.Constant))
		sum = append(sum, p.Column(name+"_constant", mat.Col(nil, 0, constant.Dense()), "")+" * "+l.AtMeans())
	}
	return strings.Join(sum, " + ")
}

// AddTimes adds x·b to each draw.
func (c *Coefficients) AddTimes(dst, x []float64, d Draws) { d.AddProduct(dst, c.b, x) }
