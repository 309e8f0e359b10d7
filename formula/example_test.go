package formula_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/table"
)

func ExampleFormula_Learn() {
	rows, err := table.Read(strings.NewReader("y,x,g\n1,10,a\n3,20,b\n2,30,a\n5,40,b\n"), table.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	f, err := formula.Parse("y ~ x * g")
	if err != nil {
		log.Fatal(err)
	}
	_, design, err := f.Learn(rows)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(design.Names)
	fmt.Println(design.X.RawRowView(1))
	// Output:
	// [x g=b x:g=b]
	// [20 1 20]
}
