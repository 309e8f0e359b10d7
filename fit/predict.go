package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/table"
)

// A Predictor predicts new rows. It is safe for concurrent use.
type Predictor interface {
	// Predict returns a prediction for each row of t, which needs no response.
	Predict(ctx context.Context, t *table.Table, s PredictSettings) (*Prediction, error)
}

// PredictSettings tunes a prediction. The zero value is ready to use.
type PredictSettings struct {
	// Mean asks for the uncertainty of the mean, not of a new observation.
	Mean bool
	// Population leaves out the effects of groups.
	Population bool
	// EveryRow answers rows that would otherwise be refused, so that a score
	// leaves none out: an unseen level of a factor gets the average effect, and a
	// mean beyond its family's range is moved to the edge.
	EveryRow bool
	// Replicates asks for up to that many simulated responses for each row, or with
	// Mean for draws of its mean. A
	// model that cannot simulate returns none.
	Replicates int

	// Interval is the one that is put in Q5 and Q95. [PredictWithin] gives it beside those.
	Interval Interval

	Seed    uint64
	Threads int // 0 means GOMAXPROCS
}

// A Prediction holds one element for each row in each of its slices. What the
// model does not have is nil. A row that could not be predicted has NaN and "".
type Prediction struct {
	// Value is the predicted number and Label the predicted class or cluster.
	// At most one is set.
	Value []float64
	Label []string

	SD, Q5, Q50, Q95 []float64
	Lower, Upper     []float64 // from [PredictWithin]

	// Probabilities[c] holds each row's probability of Classes[c].
	Classes       []string
	Probabilities [][]float64

	// Extra holds further columns, such as the scores of principal components.
	Extra []*table.Column

	// Replicates[r] holds a simulated response for each row, all from one draw.
	// A class is given by its index in Classes.
	Replicates [][]float64

	// Averaged lists the rows that [PredictSettings.EveryRow] gave an average
	// effect, some perhaps twice.
	Averaged []int

	Warnings []string
}

// Names of the [Prediction.Extra] columns that mean the same for every kind.
const (
	LogDensity = "log_density" // of the row under the model
	Distance   = "distance"    // from the nearest centre or member of a cluster
)

// Table returns the columns prediction, sd, q5, q50, q95, lower, upper and p[CLASS], where the
// model has them, and then the extra ones and the replicates.
func (p *Prediction) Table() (*table.Table, error) {
	var columns []*table.Column
	add := func(name string, values []float64) {
		if values != nil {
			columns = append(columns, table.Numbers(name, values))
		}
	}
	if p.Label != nil {
		columns = append(columns, table.Strings("prediction", p.Label))
	}
	add("prediction", p.Value)
	add("sd", p.SD)
	add("q5", p.Q5)
	add("q50", p.Q50)
	add("q95", p.Q95)
	add("lower", p.Lower)
	add("upper", p.Upper)
	for c, values := range p.Probabilities {
		add("p["+p.Classes[c]+"]", values)
	}
	columns = append(columns, p.Extra...)
	for r, values := range p.Replicates {
		add("draw["+strconv.Itoa(r+1)+"]", values)
	}
	return table.New(columns...)
}

// Predict predicts the rows of t, if the fit is [Fit.Usable]. It is safe for
// concurrent use.
func (f *Fit) Predict(ctx context.Context, t *table.Table, s PredictSettings) (*Prediction, error) {
	if f.Predictor == nil {
		return nil, fmt.Errorf("this %s fit cannot predict the rows of a table", f.Summary.Kind)
	}
	if err := f.Usable(); err != nil {
		return nil, err
	}
	p, err := f.Predictor.Predict(ctx, t, s)
	if err != nil {
		return nil, err
	}
	if reason := f.Summary.Unusable(); reason != "" {
		p.Warnings = append(slices.Clip(p.Warnings), "these predictions are from unusable draws: "+reason)
	}
	return p, nil
}

// PredictWithin returns the usual prediction, with the ends of s.Interval, if one is
// asked for, in Lower and Upper.
func PredictWithin(ctx context.Context, predictor Predictor, t *table.Table, s PredictSettings) (*Prediction, error) {
	usual := s
	usual.Interval, s.Replicates = Interval{}, 0
	if err := s.Interval.Check(); err != nil {
		return nil, err
	}
	p, err := predictor.Predict(ctx, t, usual)
	if err != nil || !s.Interval.Asked() {
		return p, err
	} else if p.Q5 == nil {
		return nil, errors.New("--prob and --hdi do not apply: these predictions have no interval")
	}
	within, err := predictor.Predict(ctx, t, s)
	if err != nil {
		return nil, err
	}
	p.Lower, p.Upper = within.Q5, within.Q95
	return p, nil
}

// LeadWithMedian is for predictions of a mean. Where the posterior is so skewed that
// its mean is outside its 90% interval, the median becomes the Value. An extra
// column then has every row's mean, and a warning says so.
func (p *Prediction) LeadWithMedian() {
	if p.Value == nil || p.Q50 == nil {
		return
	}
	means, skewed := slices.Clone(p.Value), 0
	for i, mean := range means {
		if Skewed(mean, p.Q5[i], p.Q95[i]) {
			p.Value[i] = p.Q50[i]
			skewed++
		}
	}
	if skewed > 0 {
		p.Extra = append(p.Extra, table.Numbers("mean", means))
		p.Warnings = append(p.Warnings, fmt.Sprintf("in %d of %d rows the posterior is so skewed that its mean is outside its 90%% interval; there the prediction is the median, and the column mean has the mean", skewed, len(means)))
	}
}
