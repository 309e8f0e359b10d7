package cluster_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/model/cluster"
)

func ExampleKMeans() {
	x := mat.NewDense(6, 1, []float64{1, 2, 3, 11, 12, 13})
	m, err := cluster.KMeans(context.Background(), x, cluster.KMeansSettings{Clusters: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Sizes, m.Inertia)
	// Output: [3 3] 4
}
