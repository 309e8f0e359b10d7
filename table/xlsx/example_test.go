package xlsx_test

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/occam-bayes/occam/table"
	"github.com/occam-bayes/occam/table/xlsx"
)

func ExampleRead() {
	file, err := os.ReadFile("../../testdata/faults/tables/merged.xlsx")
	if err != nil {
		log.Fatal(err)
	}
	rows, err := xlsx.Read(bytes.NewReader(file), "", table.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows.Len(), "rows of", rows.Names())
	// Output: 12 rows of [g x y f e]
}
