package kernelridge_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/model/kernelridge"
)

func ExampleFit() {
	x, y := mat.NewDense(30, 1, nil), make([]float64, 30)
	for i := range y {
		x.Set(i, 0, float64(i)/5)
		y[i] = math.Sin(x.At(i, 0))
	}
	m, err := kernelridge.Fit(context.Background(), x, y, kernelridge.Settings{Lambda: 1e-6})
	if err != nil {
		log.Fatal(err)
	}
	sine, err := m.Predict(mat.NewDense(1, 1, []float64{math.Pi / 6}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", sine[0])
	// Output: 0.50
}
