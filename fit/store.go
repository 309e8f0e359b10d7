package fit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// A store holds the arrays of a file by their paths, without the extension.
type store map[string]Array

type drawsEntry struct {
	Chains    int           `json:"chains"`
	PerChain  int           `json:"draws"`
	Variables []string      `json:"variables"`
	Roles     []int         `json:"roles"`
	Run       posterior.Run `json:"run"`
}

func (s store) putDraws(folder string, d *posterior.Draws) *drawsEntry {
	if d == nil {
		return nil
	}
	e := &drawsEntry{Chains: d.Chains, PerChain: d.PerChain, Run: d.Run}
	for _, v := range d.Variables {
		e.Variables, e.Roles = append(e.Variables, v.Name), append(e.Roles, int(v.Role))
	}
	s[folder+"values"] = Array{[]int{len(d.Variables), d.Chains, d.PerChain}, d.Values}
	if d.Points != nil {
		s[folder+"unconstrained"] = Array{[]int{d.Chains, d.PerChain, d.Dim}, d.Points}
	}
	for name, values := range map[string][]float64{
		"log_density": d.LogDensity,
		"accept":      d.Stats.Accept,
		"step_size":   d.Stats.StepSize,
		"energy":      d.Stats.Energy,
		"tree_depth":  convert(d.Stats.TreeDepth, func(n int32) float64 { return float64(n) }),
		"leapfrogs":   convert(d.Stats.Leapfrogs, func(n int32) float64 { return float64(n) }),
		"divergent": convert(d.Stats.Divergent, func(b bool) float64 {
			if b {
				return 1
			}
			return 0
		}),
	} {
		if values != nil {
			s[folder+name] = Array{[]int{d.Chains, d.PerChain}, values}
		}
	}
	return e
}

func (s store) draws(folder string, e *drawsEntry) (*posterior.Draws, error) {
	if e == nil {
		return nil, nil
	}
	if len(e.Roles) != len(e.Variables) || slices.ContainsFunc(e.Roles, func(r int) bool { return r < 0 || r >= len(roleNames) }) {
		return nil, errors.New("the roles do not match the variables")
	}
	if shape := s[folder+"values"].Shape; !slices.Equal(shape, []int{len(e.Variables), e.Chains, e.PerChain}) {
		return nil, fmt.Errorf("the draws have shape %v, which is not what %s says", shape, manifestEntry)
	}
	of := func(name string) []float64 { return s[folder+name].Values }
	whole := func(x float64) int32 { return int32(x) }
	d := &posterior.Draws{
		Chains: e.Chains, PerChain: e.PerChain, Run: e.Run,
		Values: of("values"), Points: of("unconstrained"), LogDensity: of("log_density"),
		Stats: posterior.Stats{
			Accept: of("accept"), StepSize: of("step_size"), Energy: of("energy"),
			TreeDepth: convert(of("tree_depth"), whole), Leapfrogs: convert(of("leapfrogs"), whole),
			Divergent: convert(of("divergent"), func(x float64) bool { return x != 0 }),
		},
	}
	if shape := s[folder+"unconstrained"].Shape; len(shape) == 3 {
		d.Dim = shape[2]
	}
	for i, name := range e.Variables {
		d.Variables = append(d.Variables, density.Variable{Name: name, Role: density.Role(e.Roles[i])})
	}
	return d, d.Validate()
}

// convert maps a slice, and keeps nil.
func convert[From, To any](from []From, f func(From) To) []To {
	if from == nil {
		return nil
	}
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = f(x)
	}
	return to
}

// savedCells is a column: text in the manifest, or an array, or both for numbers
// whose spelling matters, such as 007.
type savedCells struct {
	Name  string   `json:"name"`
	Type  string   `json:"type"`
	Text  []string `json:"text,omitempty"`
	Array string   `json:"array,omitempty"`
}

// cellTypes is indexed by table.Kind.
var cellTypes = []string{table.Number: "number", table.Text: "text", table.Bool: "bool", table.Date: "date"}

func (s store) putColumn(path string, c *table.Column) savedCells {
	saved := savedCells{Name: c.Name(), Type: cellTypes[table.Text]}
	values, err := c.Numbers()
	if err == nil && int(c.Kind()) < len(cellTypes) {
		s[path] = Array{[]int{len(values)}, values}
		saved.Type, saved.Array = cellTypes[c.Kind()], path
	}
	if saved.Array == "" || c.Coded() {
		for i := range c.Len() {
			saved.Text = append(saved.Text, c.Label(i))
		}
	}
	return saved
}

func (s store) column(c savedCells) *table.Column {
	values := s[c.Array].Values
	if c.Array != "" && c.Text == nil {
		return table.Values(c.Name, table.Kind(slices.Index(cellTypes, c.Type)), values)
	}
	if c.Array != "" {
		if spelt, err := table.Parse(c.Name, c.Text, table.Settings{}); err == nil {
			if read, _ := spelt.Numbers(); slices.Equal(read, values) {
				return spelt
			}
		}
	}
	return table.Strings(c.Name, c.Text)
}

func (s store) putSample(d *Data) (sample []savedCells, observed *savedCells) {
	if d == nil || d.Sample == nil {
		return nil, nil
	}
	for j, c := range d.Sample.Columns() {
		sample = append(sample, s.putColumn("sample/"+strconv.Itoa(j), c))
	}
	if d.Observed != nil {
		observed = new(s.putColumn("sample/response", d.Observed))
	}
	return sample, observed
}

func (s store) sample(d *Data, sample []savedCells, observed *savedCells) (err error) {
	if d == nil || sample == nil && observed == nil {
		return nil
	}
	if sample == nil { // a Stan program's, which has no columns but as many rows
		d.Observed = s.column(*observed)
		alone, _ := table.New(d.Observed) // one column cannot clash
		d.Sample, err = alone.Select()
		return err
	}
	if d.Sample, err = table.New(convert(sample, s.column)...); err != nil || observed == nil {
		return err
	}
	if d.Observed = s.column(*observed); d.Observed.Len() != d.Sample.Len() {
		return errors.New("the sample's response and rows differ in length")
	}
	return nil
}
