// Trajectory follows one path of Hamiltonian Monte Carlo across a correlated normal.
package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/stan"
)

func main() { lesson.Main(run) }

func run(_ context.Context, l *lesson.Lesson) {
	model := stan.MustCompile(`parameters { vector[2] q; } model { q ~ multi_normal([0, 0]', [[1, 0.9], [0.9, 1]]); }`)
	evaluator := model.NewEvaluator().(density.Gradienter)

	// leapfrog returns the path over a time of 6, and the change in energy along it.
	leapfrog := func(steps int) (path, drift lesson.Layer) {
		q, p, force, step := []float64{-1.5, -1.2}, []float64{-0.8, 1}, make([]float64, 2), 6/float64(steps)
		energy := func() float64 { return floats.Dot(p, p)/2 - lesson.Must(evaluator.Gradient(force, q)) }
		start := energy()
		for i := range steps + 1 {
			path.At(q[0], q[1])
			drift.At(float64(i)*step, energy()-start)
			floats.AddScaled(p, step/2, force)
			floats.AddScaled(q, step, p)
			energy()
			floats.AddScaled(p, step/2, force)
		}
		drift.Name = fmt.Sprint(steps, " steps")
		return path, drift
	}
	path, coarse := leapfrog(30)
	_, fine := leapfrog(60)
	exact, _ := leapfrog(6000)
	l.Say("end after 30 steps", path.X[30], path.Y[30])
	l.Say("end after 6000 steps", exact.X[6000], exact.Y[6000])
	l.Say("energy error at 30 and 60 steps", floats.Norm(coarse.Y, math.Inf(1)), floats.Norm(fine.Y, math.Inf(1)))

	contour, dots := lesson.Layer{Colour: lesson.Grey, Dashed: true}, path
	for _, angle := range floats.Span(make([]float64, 100), 0, 2*math.Pi) {
		contour.At(2*math.Cos(angle), 2*math.Cos(angle-math.Acos(0.9)))
	}
	dots.Shape, dots.Colour = lesson.Points, lesson.Blue
	l.Draw("30 leapfrog steps", "q[1]", "q[2]", path, dots, contour)
	l.Draw("Half the step, a quarter of the error", "time", "change in energy", coarse, fine)
}
