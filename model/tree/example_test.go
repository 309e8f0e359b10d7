package tree_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/model/tree"
)

func ExampleClassify() {
	x := mat.NewDense(6, 1, []float64{1, 2, 3, 11, 12, 13})
	m, err := tree.Classify(context.Background(), x, []int{0, 0, 0, 1, 1, 1}, tree.Settings{MaxDepth: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("split at", m.Threshold[0])
	// Output: split at 7
}
