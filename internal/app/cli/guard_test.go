package cli

import "testing"

func TestEveryOutputIsGuarded(t *testing.T) {
	for _, c := range new(app).root().Commands() {
		if (c.Flags().Lookup("output") != nil) != (outputKinds[c.Name()] != "") {
			t.Errorf("outputKinds does not agree with the flags of %s", c.Name())
		}
	}
}
