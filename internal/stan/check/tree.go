package check

import (
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Program is a checked program: every name is a slot, every call is resolved
// and every promotion is explicit. It is immutable.
type Program struct {
	Blocks [syntax.BlockCount]Block
	Slots  int    // the variables of all blocks, local ones included
	Note   string // on old syntax, or ""
	Source string
	Sizing map[int]bool // the slots that the declarations of the data block read
}

// A Block is one block of a program.
type Block struct {
	Stmts []Stmt
	Vars  []*Declare // those of Stmts that later blocks can see
}

// A Function is a user's function. Its parameters are its first slots.
type Function struct {
	Name   *syntax.Ident
	Params []value.Type
	Result value.Type
	Body   Stmt
	Slots  int
	Height int // of the body's tree, which bounds the stack that a call takes

	dataOnly []bool
	jacobian bool // it adds to the Jacobian
}

// An Expr is an expression.
type Expr interface {
	syntax.Node
	Info() *Typed
}

// Typed is what all expressions have.
type Typed struct {
	syntax.Span
	Type   value.Type
	varies bool // it may depend on a parameter in a way that has a gradient
}

// Info returns t.
func (t *Typed) Info() *Typed { return t }

// The expressions.
type (
	// A Literal is a number.
	Literal struct {
		Typed
		Value value.Value
	}
	// A Var reads a variable.
	Var struct {
		Typed
		Name string
		Slot int
	}
	// A Promote converts X to its own type.
	Promote struct {
		Typed
		X Expr
	}
	// A Call applies an operator or a function.
	Call struct {
		Typed
		Name string
		Args []Expr
		Eval library.Eval // nil for a user's function
		User *Function
		Form Form
	}
	// A FuncRef is a user's function as the argument of a solver.
	FuncRef struct {
		Typed
		Func *Function
	}
	// A Logical is x && y or x || y.
	Logical struct {
		Typed
		And  bool
		X, Y Expr
	}
	// A Conditional is cond ? then : else.
	Conditional struct {
		Typed
		Cond, Then, Else Expr
	}
	// An Indexed is x[i, j].
	Indexed struct {
		Typed
		X       Expr
		Indexes []Index
		Single  bool // every index is one int
	}
	// A Projection is a field of a tuple.
	Projection struct {
		Typed
		X     Expr
		Field int // from 0
	}
	// A List is a tuple, array, row vector or matrix, as its type says.
	List struct {
		Typed
		Items []Expr
	}
	// A Target is target().
	Target struct{ Typed }
)

// An Index is an int or an array of ints, held in From, or a range whose absent
// ends are nil.
type Index struct {
	From, To Expr
	Range    bool
}

func (ix Index) single() bool { return !ix.Range && ix.From.Info().Type.Dims == 0 }

// A Form tells the functions of a distribution apart.
type Form uint8

// The forms.
const (
	Plain      Form = iota // not a probability function
	LogDensity             // _lpdf or _lpmf
	CDF
	LogCDF
	LogCCDF
)

// A Stmt is a statement or a declaration.
type Stmt interface{ syntax.Node }

// The statements.
type (
	// A Declare creates a variable. Value may be nil.
	Declare struct {
		syntax.Span
		Name  string
		Slot  int
		Type  *Sized
		Value Expr

		Recursive bool // Value reads the variable itself
	}
	// An Assign stores a value. Target is a Var, perhaps within Indexeds and
	// Projections, or a List of targets.
	Assign struct {
		syntax.Span
		Target, Value Expr
		Aliased       bool // Value reads a variable that is assigned
	}
	// A Tilde adds a log density. With a bound it has the log CDF or log CCDF
	// that it needs there, whose first Args are the bounds.
	Tilde struct {
		syntax.Span
		Density      *Call
		Lower, Upper *Call
		Discrete     bool
	}
	// An Increment is target += value or jacobian += value.
	Increment struct {
		syntax.Span
		Jacobian bool
		Value    Expr
	}
	// A Return leaves a function. Value may be nil.
	Return struct {
		syntax.Span
		Value Expr
	}
	// A Message is print, reject or fatal_error.
	Message struct {
		syntax.Span
		Kind  syntax.MessageKind
		Items []Item
	}
	// An If is a conditional statement. Else may be nil.
	If struct {
		syntax.Span
		Cond       Expr
		Then, Else Stmt
	}
	// A Loop runs while Cond holds or, if that is nil, for each of From:To or,
	// if To is nil too, for each element of From.
	Loop struct {
		syntax.Span
		Cond, From, To Expr
		Slot           int
		Body           Stmt
		Exits          bool // the body has a break or a return
	}
	// A Sequence is statements in braces.
	Sequence struct {
		syntax.Span
		Stmts   []Stmt
		Profile *syntax.StringLit // its name, if it is a profile
	}
	// A Jump is break or continue.
	Jump = syntax.Jump
)

// An Item is text or, when X is not nil, a value to print.
type Item struct {
	Text string
	X    Expr
}

// A Sized is the type of a declaration.
type Sized struct {
	value.Type
	Name   string // as written, such as "simplex"
	Sizes  []Expr // of the array and then of the kind; a square matrix has both
	Fields []*Sized

	Lower, Upper, Offset, Multiplier Expr // nil where absent
}

// Constrained reports whether the type, or any of its fields, has a constraint.
func (s *Sized) Constrained() bool {
	for _, f := range s.Fields {
		if f.Constrained() {
			return true
		}
	}
	return s.Name != s.Kind.String() || s.Lower != nil || s.Upper != nil || s.Offset != nil || s.Multiplier != nil
}
