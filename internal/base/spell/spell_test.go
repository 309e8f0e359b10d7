package spell

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"sigma", "days", "wt", "x", "Subject"}
	for name, want := range map[string]string{
		"sigam": "sigma", "day": "days", "subject": "Subject", "X": "x", "y": "", "weight": "", "hp": "",
	} {
		if got := Nearest(name, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
