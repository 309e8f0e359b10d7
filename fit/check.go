package fit

// A Check sets one feature of the data against what the model implies. Unlike a
// [Verdict], it judges the model and not the draws.
type Check struct {
	Name CheckName `json:"name"`
	OK   bool      `json:"ok"`
	// Message says what was found and, if the check failed, what to try.
	Message string `json:"message"`
}

// A CheckName says what a [Check] looks for.
type CheckName string

// The checks of a formula model.
const (
	Dispersion      CheckName = "dispersion"      // counts that vary more or less than the family allows
	Zeros           CheckName = "zeros"           // too many or too few
	Autocorrelation CheckName = "autocorrelation" // in time, or in the order of the rows
	Shape           CheckName = "shape"           // a curve that the formula misses
	Spread          CheckName = "spread"          // noise that changes with a predictor
	Separation      CheckName = "separation"      // rows that are predicted perfectly
)
