package syntax

// A Node is any part of a program.
type Node interface{ Where() Span }

// A Program is a parsed Stan program.
type Program struct {
	Functions []*Function
	Blocks    [BlockCount][]Stmt // the entry for FunctionsBlock is empty
	Old       OldForms
	Source    string // the text, with each #include replaced by its file
}

// A BlockKind names one of the blocks of a program.
type BlockKind uint8

// The blocks, in the order that a program must give them.
const (
	FunctionsBlock BlockKind = iota
	DataBlock
	TransformedDataBlock
	ParametersBlock
	TransformedParametersBlock
	ModelBlock
	GeneratedQuantitiesBlock
	BlockCount
)

var blockNames = [BlockCount]string{
	"functions", "data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities",
}

func (k BlockKind) String() string { return blockNames[k] }

// A Function is a user's function. A forward declaration has no Body.
type Function struct {
	Name   *Ident
	Result *Type // nil for void
	Params []Param
	Body   Stmt
}

// A Param is one argument of a user's function.
type Param struct {
	Name     *Ident
	Type     *Type
	DataOnly bool
}

// A Type is a type as written. In a function's signature it has no sizes, so
// Dims holds a nil for each dimension.
type Type struct {
	Span
	Name   string  // such as "real", "simplex" or "tuple"
	Dims   []Expr  // of the array, if it is one
	Sizes  []Expr  // of the vector or matrix
	Fields []*Type // of a tuple

	Lower, Upper, Offset, Multiplier Expr // nil where absent
}

// An Expr is an expression.
type Expr interface {
	Node
	expr()
}

// The expressions.
type (
	// An Ident is a name.
	Ident struct {
		Span
		Name string
	}
	// An IntLit is an integer literal.
	IntLit struct {
		Span
		Value int
	}
	// A RealLit is a real or an imaginary literal.
	RealLit struct {
		Span
		Value     float64
		Imaginary bool
	}
	// A StringLit is an argument of print, reject or fatal_error.
	StringLit struct {
		Span
		Value string
	}
	// A Unary is !x, -x, +x or x'.
	Unary struct {
		Span
		Op Token
		X  Expr
	}
	// A Binary is x op y.
	Binary struct {
		Span
		Op   Token
		OpAt Span
		X, Y Expr
	}
	// A Conditional is cond ? then : else.
	Conditional struct {
		Span
		Cond, Then, Else Expr
	}
	// A Call is f(a, b) or, with Bar, f(a | b).
	Call struct {
		Span
		Name *Ident
		Args []Expr
		Bar  bool
	}
	// An Indexed is x[i, j].
	Indexed struct {
		Span
		X       Expr
		Indexes []Index
	}
	// A Projection is x.1, a field of a tuple.
	Projection struct {
		Span
		X     Expr
		Field int // from 1
	}
	// A List is {a, b}, [a, b] or (a, b), as Open says.
	List struct {
		Span
		Open  Token
		Items []Expr
	}
)

// An Index is a single expression, held in From, or a range whose absent ends
// are nil.
type Index struct {
	From, To Expr
	Range    bool
}

func (*Ident) expr()       {}
func (*IntLit) expr()      {}
func (*RealLit) expr()     {}
func (*StringLit) expr()   {}
func (*Unary) expr()       {}
func (*Binary) expr()      {}
func (*Conditional) expr() {}
func (*Call) expr()        {}
func (*Indexed) expr()     {}
func (*Projection) expr()  {}
func (*List) expr()        {}

// A Stmt is a statement or a declaration.
type Stmt interface {
	Node
	stmt()
}

// The statements.
type (
	// A Decl declares variables. Each has its own Type, because the old syntax
	// gives array sizes after each name.
	Decl struct {
		Span
		Vars []Declared
	}
	// An Assign is target = value or, with Op, target op= value.
	Assign struct {
		Span
		Op            Token // Equals, or the arithmetic operator
		Target, Value Expr
	}
	// A CallStmt calls a function that returns nothing.
	CallStmt struct {
		Span
		Call *Call
	}
	// A Tilde is variate ~ dist(args) T[lower, upper].
	Tilde struct {
		Span
		Variate      Expr
		Dist         *Call
		Lower, Upper Expr // nil where absent
	}
	// An Increment is target += value or jacobian += value.
	Increment struct {
		Span
		Jacobian bool
		Value    Expr
	}
	// A Jump is break or continue.
	Jump struct {
		Span
		Break bool
	}
	// A Return leaves a function. Value may be nil.
	Return struct {
		Span
		Value Expr
	}
	// A Message is print, reject or fatal_error.
	Message struct {
		Span
		Kind  MessageKind
		Items []Expr
	}
	// An If is a conditional statement. Else may be nil.
	If struct {
		Span
		Cond       Expr
		Then, Else Stmt
	}
	// A While is a while loop.
	While struct {
		Span
		Cond Expr
		Body Stmt
	}
	// A For loops over From:To or, when To is nil, over the container From.
	For struct {
		Span
		Var      *Ident
		From, To Expr
		Body     Stmt
	}
	// A Block is statements in braces, a profile, or a lone semicolon.
	Block struct {
		Span
		Stmts   []Stmt
		Profile *StringLit // its name, if it is one
	}
)

// A Declared is one variable of a declaration. Value may be nil.
type Declared struct {
	Name  *Ident
	Type  *Type
	Value Expr
}

// A MessageKind tells the statements that take text apart.
type MessageKind uint8

// The kinds of Message.
const (
	Print MessageKind = iota
	Reject
	FatalError
)

func (*Decl) stmt()      {}
func (*Assign) stmt()    {}
func (*CallStmt) stmt()  {}
func (*Tilde) stmt()     {}
func (*Increment) stmt() {}
func (*Jump) stmt()      {}
func (*Return) stmt()    {}
func (*Message) stmt()   {}
func (*If) stmt()        {}
func (*While) stmt()     {}
func (*For) stmt()       {}
func (*Block) stmt()     {}
