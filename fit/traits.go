package fit

// Traits are what a kind of model says of its fits, so that nothing need know the
// kind by name. What a fit shows itself is not among them: it has draws if
// [Fit.Draws] is set, and predicts classes if [Data.Task] says so.
type Traits struct {
	// Program means a user's Stan program: its data are a file and not a table, and
	// it predicts by its generated quantities.
	Program bool
	// Series means that its rows are in time order, and that each prediction
	// depends on the rows before.
	Series bool
	// Groups means that it may have group effects, which
	// [PredictSettings.Population] leaves out.
	Groups bool

	Noise Noise
	Cost  Cost
}

// Noise is what a model says of the scatter about its predictions.
type Noise uint8

// The kinds of noise.
const (
	EvenNoise      Noise = iota // about normal, and alike in all rows
	SimulatedNoise              // of any shape, which its replicates show
	UnevenNoise                 // not normal, and not simulated
)

// Cost is how the work of predicting a row grows with the rows that were fitted.
type Cost uint8

// The costs of a prediction.
const (
	ConstantCost  Cost = iota
	LinearCost         // it visits each fitted row
	QuadraticCost      // it solves a system of them, unless they are very many
)
