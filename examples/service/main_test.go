package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func TestConcurrentRequests(t *testing.T) {
	rows := lesson.Must(table.Read(strings.NewReader("x,y\n0,1\n1,3\n2,4\n3,8\n"), table.Settings{}))
	server := httptest.NewServer(routes(lesson.Must(occam.Fit(t.Context(), rows, occam.Spec{Formula: "y ~ x", Model: occam.OLS{}}))))
	defer server.Close()
	post := func(body string) (int, string) {
		response, err := server.Client().Post(server.URL+"/predict", "text/csv", strings.NewReader(body))
		lesson.Must(0, err)
		defer func() { lesson.Must(0, response.Body.Close()) }()
		return response.StatusCode, string(lesson.Must(io.ReadAll(response.Body)))
	}
	var requests sync.WaitGroup
	for x := range 8 {
		requests.Go(func() {
			_, text := post(fmt.Sprintf("x\n%d\n", x))
			answer := lesson.Must(table.Read(strings.NewReader(text), table.Settings{}))
			reftest.Near(t, "the prediction", lesson.Must(lesson.Must(answer.Column("prediction")).Numbers())[0], 0.7+2.2*float64(x), 1e-9)
		})
	}
	requests.Wait()
	if status, text := post("z\n1\n"); status != http.StatusBadRequest || !strings.Contains(text, `"x"`) {
		t.Errorf("a table without x gives %d: %s", status, text)
	}
}
