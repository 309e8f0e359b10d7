package report_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/report"
	"github.com/occam-bayes/occam/table"
)

func must[T any](v T, err error) T { return reftest.Must(v, err) }

func page(t testing.TB, r *report.Report) string {
	var html strings.Builder
	must(0, r.WriteHTML(t.Context(), &html))
	return html.String()
}

func names(t *testing.T, f *fit.Fit) (all []string) {
	for _, p := range must(report.Of(f).Plots(t.Context())) {
		all = append(all, p.Name)
	}
	return all
}

func saved(t testing.TB, kind string) *fit.Fit {
	return must(occam.Load(reftest.Path(t, "fits/1/"+kind+".occam")))
}

const attack = "<script>alert(1)</script>"

// awkward returns a regression whose names are markup, long, and not Latin.
func awkward(t testing.TB, formula string, noData bool) *fit.Fit {
	rng := seeded.Rand(1, 0)
	var x, y []float64
	var g []string
	for i := range 60 {
		x, y = append(x, rng.NormFloat64()), append(y, float64(i%4)+rng.NormFloat64())
		g = append(g, []string{attack, "東京", strings.Repeat("long", 60), "a\x01&\"b"}[i%4])
	}
	rows := must(table.New(table.Numbers("y", y), table.Numbers(attack, x), table.Strings("g", g)))
	return must(occam.Fit(t.Context(), rows, occam.Spec{Formula: formula, NoData: noData}))
}

func TestEachKindHasItsPlots(t *testing.T) {
	for kind, want := range map[string]string{
		"formula": "forest groups fit effects predictive residual qq pareto prior histogram corner contour trace rank autocorrelation",
		"stan":    "forest prior histogram corner trace", "ols": "forest effects residual qq", "glm": "forest effects", "ridge": "selection path",
		"lasso": "selection path", "basis": "fit selection", "kernel-ridge": "fit", "gp": "fit predictive", "svm": "regions confusion",
		"knn": "regions selection", "tree": "regions confusion", "mlp": "loss", "rnn": "loss series", "pca": "scores scree selection",
		"kmeans": "clusters", "mixture": "clusters trace", "dbscan": "clusters", "hclust": "clusters merges",
	} {
		got := names(t, saved(t, kind))
		for name := range strings.FieldsSeq(want) {
			if !slices.Contains(got, name) {
				t.Errorf("%s has %v, and no %s", kind, got, name)
			}
		}
	}
}

func TestFormats(t *testing.T) {
	r := report.Of(awkward(t, "y ~ `"+attack+"` + (1 | g)", false))
	for _, p := range must(r.Plots(t.Context())) {
		var svg, picture, pdf bytes.Buffer
		must(p.Write(&svg, report.SVG))
		warnings := must(p.Write(&picture, report.PNG))
		must(p.Write(&pdf, report.PDF))
		if err := xml.Unmarshal(svg.Bytes(), new(struct{})); err != nil || bytes.Contains(svg.Bytes(), []byte("<script")) || bytes.Contains(svg.Bytes(), []byte("NaN")) {
			t.Errorf("the SVG of %s is malformed (%v), or holds a script or NaN", p.Name, err)
		}
		if must(png.Decode(&picture)).Bounds().Dx() < 800 || !bytes.HasPrefix(pdf.Bytes(), []byte("%PDF")) {
			t.Errorf("the PNG or PDF of %s is wrong", p.Name)
		}
		if (p.Name == "groups" || p.Name == "by-group") != (warnings != nil) {
			t.Errorf("%s has the warnings %q", p.Name, warnings)
		}
	}
	_, err := r.Plot(t.Context(), "forrest")
	reftest.Refused(t, err, `"forest"`)
	_, err = r.Plot(t.Context(), "scree")
	reftest.Refused(t, err, "no principal components")
	_, err = r.Plot(t.Context(), "trace", "sigmma")
	reftest.Refused(t, err, `"sigma"`)
}

// odd returns a fit of one chain of n variables, the first constant and the second not finite.
func odd(t testing.TB, n int) *fit.Fit {
	d, rng := &posterior.Draws{Chains: 1, PerChain: 100}, seeded.Rand(1, 0)
	for j := range n {
		d.Variables = append(d.Variables, density.Variable{Name: fmt.Sprintf("x[%d]", j+1)})
		for range 100 {
			d.Values = append(d.Values, []float64{1, math.Inf(1), 1e200 * rng.NormFloat64(), 1e9 + 1e-6*rng.NormFloat64(), rng.NormFloat64()}[min(j, 4)])
		}
	}
	return must(occam.FromDraws(t.Context(), d))
}

func TestOddFitsGetAPageOrAReason(t *testing.T) {
	for want, f := range map[string]*fit.Fit{"--no-data": awkward(t, "y ~ g", true), "constant or not finite": odd(t, 2), `id="trace"`: odd(t, 5000)} {
		if html := page(t, report.Of(f)); !strings.Contains(html, want) || len(html) > 3e6 || strings.Contains(html, ",NaN") {
			t.Errorf("a page of %d bytes lacks %q, or draws NaN", len(html), want)
		}
	}
}

func TestPagesInABrowser(t *testing.T) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH; install Debian's package to check the pages")
	}
	labelled, plain := awkward(t, "y ~ `"+attack+"` + g", false), awkward(t, "y ~ 1", false)
	labelled.Source += "// </pre>" + attack
	labelled.Origin.Command = []string{"occam", "fit", attack}
	trees := must(table.ReadFile(reftest.Path(t, "data/trees.csv"), table.Settings{}))
	pages := map[string]*report.Report{
		"labels": report.Of(labelled), "odd": report.Of(odd(t, 50)),
		"comparison":  must(report.Comparing(analysis.Candidate{Name: attack, Fit: labelled}, analysis.Candidate{Name: "plain", Fit: plain})),
		"cv":          report.Of(must(must(occam.CrossValidation(trees, occam.Spec{Formula: "volume ~ girth"}, occam.Folds{})).Run(t.Context()))),
		"calibration": report.Of(must(must(occam.Calibration(t.Context(), trees, occam.Spec{Formula: "volume ~ girth"}, 20)).Run(t.Context()))),
	}
	for _, m := range occam.Models() {
		pages[m.Kind().Name] = report.Of(saved(t, m.Kind().Name))
	}
	folder := t.TempDir()
	allocator, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.WSURLReadTimeout(time.Minute))...)
	defer stop()
	var (
		mu     sync.Mutex
		faults []string
	)
	browser, closeBrowser := chromedp.NewContext(allocator, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Type != network.ResourceTypeDocument && !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		case *cdplog.EventEntryAdded:
			faults = append(faults, e.Entry.Text)
		case *runtime.EventExceptionThrown, *runtime.EventConsoleAPICalled:
			faults = append(faults, "a script ran")
		}
	}))
	defer closeBrowser()
	// Each label must lie within its picture, in the font that it asks for and in a much wider one.
	const inspect = `document.querySelectorAll("details").forEach(d => d.open = true);
({Width: document.documentElement.scrollWidth, Scripts: document.scripts.length, Text: document.body.innerText,
  Clipped: ["", "monospace"].flatMap(font => {
    const labels = [...document.querySelectorAll("svg text")];
    if (font) labels.forEach(t => t.style.fontFamily = font);
    return labels.filter(t => {
      const a = t.getBoundingClientRect(), b = t.ownerSVGElement.getBoundingClientRect();
      return a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1
    })
  }).map(t => t.textContent)})`
	type view struct {
		Width, Scripts int
		Text           string
		Clipped        []string
	}
	visit := func(name, html string) (seen view, found []string) {
		file := filepath.Join(folder, name+".html")
		must(0, os.WriteFile(file, []byte(html), 0o666))
		must(0, chromedp.Do(browser, chromedp.EmulateViewport(400, 800), chromedp.Navigate("file://"+file)))
		seen = must(chromedp.Run(browser, chromedp.Evaluate[view](inspect)))
		mu.Lock()
		defer mu.Unlock()
		found, faults = faults, nil
		return seen, found
	}
	for name, r := range pages {
		seen, found := visit(name, page(t, r))
		if found != nil || seen.Width > 400 || seen.Scripts > 0 || len(seen.Clipped) > 0 {
			t.Errorf("%s is %d px wide, with %d scripts, the clipped labels %q and the faults %q", name, seen.Width, seen.Scripts, seen.Clipped, found)
		}
		if (name == "labels" || name == "comparison") && !strings.Contains(seen.Text, attack) {
			t.Errorf("%s does not show its label as text", name)
		}
	}
	if seen, found := visit("broken", `<img src="missing.png"><pre>`+strings.Repeat("wide", 99)); found == nil || seen.Width <= 400 {
		t.Error("the checks pass a broken page")
	}
}

func BenchmarkPage(b *testing.B) {
	const n = 1_000_000
	rng, columns, g := seeded.Rand(1, 0), make([]*table.Column, 11), make([]string, n)
	y := make([]float64, n)
	for j := range 10 {
		x := make([]float64, n)
		for i := range x {
			x[i] = rng.NormFloat64()
			y[i] += x[i] + rng.NormFloat64()
		}
		columns[j] = table.Numbers(fmt.Sprint("x", j), x)
	}
	for i := range g {
		g[i] = strconv.Itoa(i % 1000)
		y[i] += math.Sin(float64(i % 1000))
	}
	columns[10] = table.Strings("g", g)
	rows := must(table.New(append(columns, table.Numbers("y", y))...))
	for name, spec := range map[string]occam.Spec{
		"multilevel": {Formula: "y ~ . - g + (1 | g)"}, "ols": {Formula: "y ~ . - g", Model: occam.OLS{}},
		"kmeans": {Formula: "~ . - g", Model: occam.KMeans{Components: occam.Fixed(3), Restarts: 1}},
	} {
		b.Run(name, func(b *testing.B) {
			r := report.Of(must(occam.Fit(b.Context(), rows, spec)))
			for b.Loop() {
				b.ReportMetric(float64(len(page(b, r)))/1e6, "MB")
			}
		})
	}
}
