package table_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/occam-bayes/occam/table"
)

func ExampleRead() {
	const saved = "Trial of March\n\nname;dose\nAnn;1,5\nBo;NA\nCy;2.000,25\n"
	rows, err := table.Read(strings.NewReader(saved), table.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	dose, err := rows.Column("dose")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(dose.Numbers())
	// Output: [1.5 NaN 2000.25] <nil>
}
