package posterior

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeFiles(t *testing.T, texts ...string) (paths []string) {
	t.Helper()
	dir := t.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("chain%d.csv", i+1)))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func TestStanCSVRoundTrip(t *testing.T) {
	names := []string{"a[1,2]", "z[2].real", "t[1].2[3]", "b[x=1,2]", "b[x=1 2]", "b_x_1_2", "=1+1", "é\n#", "lp__"}
	d := autoregressive(2, 20, len(names), 0)
	for j, name := range names {
		d.Variables[j].Name = name
	}
	d.Values[3] = math.Inf(-1)
	d.Stats.Divergent = make([]bool, d.Len())
	d.Stats.Divergent[25] = true
	var files [2]bytes.Buffer
	for c := range files {
		if err := d.WriteStanCSV(&files[c], c); err != nil {
			t.Fatal(err)
		}
	}
	if header := "energy__,a.1.2,z.2.real,t.1:2.3,b_x_1_2_4,b_x_1_2_5,b_x_1_2,v1_1,v,lp\n"; !strings.Contains(files[0].String(), header) {
		t.Errorf("the header does not end with %q:\n%s", header, &files[0])
	}
	got, err := ReadStanCSV(writeFiles(t, files[0].String(), files[1].String())...)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Variables, d.Variables) || !slices.Equal(got.Values, d.Values) || !slices.Equal(got.Stats.Divergent, d.Stats.Divergent) {
		t.Errorf("read back %v, want %v", got, d)
	}
}

func TestSavedWarmupIsLeftOut(t *testing.T) {
	text := "\ufeff# num_warmup = 3\r\n#  save_warmup = true\r\n# thin = 2\r\nlp__,x\r\n0,100\r\n0,50\r\n# Adaptation terminated\r\n0,1\r\n0,2\r\n\r\n"
	d, err := ReadStanCSV(writeFiles(t, text)...)
	if err != nil || !slices.Equal(d.Of("x"), []float64{1, 2}) {
		t.Errorf("got %v, %v", d, err)
	}
}

func TestRStanAndSimulations(t *testing.T) {
	d, err := ReadStanCSV(writeFiles(t, "# iter=6\n# warmup=2\n# save_warmup=1\nlp__,x\n0,100\n0,50\n0,1\n0,2\n")...)
	if err != nil || !slices.Equal(d.Of("x"), []float64{1, 2}) || !strings.Contains(fmt.Sprint(d.Run.Warnings), "2 of the 4") {
		t.Errorf("got %v, %v", d, err)
	}
	d, err = ReadStanCSV(writeFiles(t, "# algorithm = fixed_param\nlp__,x\n0,1\n0,2\n")...)
	if err != nil || !strings.Contains(fmt.Sprint(d.Run.Warnings), "simulations") {
		t.Errorf("got %v, %v", d, err)
	}
}

func TestBadStanCSV(t *testing.T) {
	const good = "lp__,x\n0,1\n0,2\n"
	for want, files := range map[string][]string{
		"line 3: 1 values stand under 2 columns":      {"lp__,x\n0,1\n0"},
		`line 2: "1.5.2" in column x is not a number`: {"lp__,x\n0,1.5.2\n"},
		"not CmdStan's output":                        {"height,weight\n1,2\n"},
		"no draws":                                    {"lp__,x\n"},
		"appears twice":                               {"lp__,x,x\n0,1,2\n"},
		`method "optimize"`:                           {"# method = optimize\n" + good},
		`"#DIV/0!" in column lp__`:                    {good + "#DIV/0!,3\n"},
		`"####" in column lp__`:                       {good + "####,3\n"},
		"diagnostic file":                             {"lp__,x,p_x,g_x\n0,1,2,3\n"},
		"left x at its initial value":                 {"# sampler_t=Fixed_param\nlp__,x\n0,1\n0,1\n"},
		"different columns":                           {good, "lp__,y\n0,1\n0,2\n"},
		"equally long":                                {good, "lp__,x\n0,1\n"},
		"the same draws":                              {good, good},
	} {
		if _, err := ReadStanCSV(writeFiles(t, files...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
