package parquet_test

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/occam-bayes/occam/table/parquet"
)

func ExampleRead() {
	file, err := os.ReadFile("../../testdata/faults/tables/struct.parquet")
	if err != nil {
		log.Fatal(err)
	}
	rows, err := parquet.Read(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows.Len(), "rows of", rows.Names())
	// Output: 20 rows of [y x v.a v.b]
}
