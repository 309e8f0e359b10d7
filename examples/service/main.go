// Service loads a saved fit once, and serves its predictions over HTTP on loopback.
//
//	go run ./examples/service sleep.occam
//	curl --data-binary @examples/sleepstudy/new.csv http://127.0.0.1:8080/predict
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

func main() {
	port := flag.Int("port", 8080, "the port on 127.0.0.1")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: service [-port N] FIT")
	}
	model, err := occam.Load(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: fmt.Sprint("127.0.0.1:", *port), Handler: routes(model), ReadTimeout: time.Minute}
	log.Printf("POST a table to http://%s/predict", server.Addr)
	log.Fatal(server.ListenAndServe())
}

func routes(model *fit.Fit) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /predict", func(w http.ResponseWriter, r *http.Request) {
		answer, err := predict(r.Context(), model, r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		if err := answer.WriteCSV(w); err != nil {
			log.Print(err)
		}
	})
	return http.MaxBytesHandler(mux, 1<<20)
}

// predict needs no lock: a fit is safe for concurrent use.
func predict(ctx context.Context, model *fit.Fit, body io.Reader) (*table.Table, error) {
	rows, err := table.Read(body, table.Settings{})
	if err != nil {
		return nil, err
	}
	prediction, err := model.Predict(ctx, rows, fit.PredictSettings{})
	if err != nil {
		return nil, err
	}
	return prediction.Table()
}
