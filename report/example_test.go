package report_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/report"
)

func ExampleReport_Plot() {
	f, err := occam.Load("../testdata/fits/1/formula.occam")
	if err != nil {
		log.Fatal(err)
	}
	plot, err := report.Of(f).Plot(context.Background(), "forest")
	if err != nil {
		log.Fatal(err)
	}
	var picture bytes.Buffer
	if _, err := plot.Write(&picture, report.PNG); err != nil {
		log.Fatal(err)
	}
	fmt.Println(http.DetectContentType(picture.Bytes()))
	// Output: image/png
}
