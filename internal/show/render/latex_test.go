package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestLaTeXCompilesWhateverTheLabels(t *testing.T) {
	g := Grid{Header: []string{"g_%&", "5%"}, Labels: 1}
	for _, label := range []string{`\input{x} $a^2$ #1`, "[1] *", "^^5c", "日本語", "Привет", "Việt", "Αθήνα", "þą«»", "😀\u200b", "％｛"} {
		g.Rows = append(g.Rows, []string{label, "-1.5e-07"})
	}
	text := LaTeX(g)
	for _, want := range []string{`Vi\occamletters{ệ}{ệ}{e}t &`, `{日本語}{(U+65E5)(U+672C)(U+8A9E)}`, `{％｛}{\%\{}`} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is not in\n%s", want, text)
		}
	}
	if _, err := exec.LookPath("pdflatex"); err != nil {
		return
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "t.tex"), []byte(`\documentclass{article}\begin{document}`+text+text+`\end{document}`), 0o600); err != nil {
		t.Fatal(err)
	}
	run := exec.CommandContext(t.Context(), "pdflatex", "-halt-on-error", "-draftmode", "t.tex")
	run.Dir = dir
	if out, err := run.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
