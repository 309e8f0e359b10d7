package main

// arithmetic returns the kernels that take a few instructions an element.
func arithmetic() []kernel {
	// mapped defines dst = f, where f also gets the scalar arguments.
	mapped := func(name, params string, f func(s step, scalars []*value) *value) kernel {
		return elementwise(name, params, "", "dst", func(e *emitter) {
			var scalars []*value
			for _, p := range e.params {
				if p.kind == "float64" {
					scalars = append(scalars, e.scalar(p.name))
				}
			}
			e.run(sweep{unroll256: 4, unroll512: 4, body: func(s step) { s.out("dst", f(s, scalars)) }})
		})
	}
	// sloped defines a function with its derivative.
	sloped := func(name string, f func(s step, x *value) (y, slope *value)) kernel {
		return elementwise(name, "dst, deriv, x []float64", "", "dst", func(e *emitter) {
			e.run(sweep{unroll256: 2, unroll512: 2, body: func(s step) {
				y, slope := f(s, s.in("x"))
				s.out("dst", y)
				s.out("deriv", slope)
			}})
		})
	}
	// summed defines a sum whose next value is f. Lanes without data add zero.
	summed := func(name, params string, f func(s step, sum *value) *value) kernel {
		return elementwise(name, params, "float64", "x", func(e *emitter) {
			e.returnSum(e.run(sweep{4, 4, []float64{0}, e.addTotals, func(s step) {
				s.set(s.totals[0], f(s, s.totals[0]))
			}})[0])
		})
	}
	return []kernel{
		mapped("fill", "dst []float64, c float64", func(_ step, v []*value) *value { return v[0] }),
		mapped("affine", "dst []float64, a float64, x []float64, c float64", func(s step, v []*value) *value {
			return s.fma(s.in("x"), v[0], v[1])
		}),
		mapped("axpy", "dst []float64, a float64, x []float64", func(s step, v []*value) *value {
			return s.fma(s.in("x"), v[0], s.once("dst"))
		}),
		mapped("addScaled", "dst, y []float64, a float64, x []float64", func(s step, v []*value) *value {
			return s.fma(s.in("x"), v[0], s.once("y"))
		}),
		mapped("mul", "dst, x, y []float64", func(s step, _ []*value) *value { return s.mul(s.in("x"), s.once("y")) }),
		mapped("mulAdd", "dst, x, y, z []float64", func(s step, _ []*value) *value {
			return s.fma(s.in("x"), s.in("y"), s.once("z"))
		}),
		mapped("div", "dst, x, y []float64", func(s step, _ []*value) *value { return s.div(s.in("x"), s.once("y")) }),
		mapped("sqrt", "dst, x []float64", func(s step, _ []*value) *value { return s.unary("VSQRTPD", s.in("x")) }),
		mapped("inv", "dst, x []float64", func(s step, _ []*value) *value { return s.div(s.c(1), s.once("x")) }),
		mapped("clampedSqrt", "dst, x []float64, lo, hi float64", func(s step, v []*value) *value {
			return s.quickSqrt(s.min(v[1], s.max(v[0], s.in("x"))))
		}),
		elementwise("addInv", "sums, inverses, x []float64", "", "sums", addInv),
		sloped("sqrtSlope", func(s step, x *value) (y, slope *value) {
			y = s.unary("VSQRTPD", x)
			return y, s.div(s.c(0.5), y)
		}),
		sloped("invSlope", func(s step, x *value) (y, slope *value) {
			y = s.div(s.c(1), x)
			return y, s.fnma(y, y, s.c(0))
		}),
		summed("sum", "x []float64", func(s step, sum *value) *value { return s.add(sum, s.once("x")) }),
		summed("dot", "x, y []float64", func(s step, sum *value) *value { return s.fma(s.in("x"), s.once("y"), sum) }),
		elementwise("keepLeast", "least, labels, x []float64, label float64", "", "least", keepLeast),
		elementwise("inRange", "x []float64, lo, hi float64", "bool", "x", inRange),
	}
}

// quickSqrt serves a positive normal x. On AVX-512, refining an estimate of 14 bits
// is several times faster than the divider, and is wrong in the last bit at most.
func (e *emitter) quickSqrt(x *value) *value {
	if !e.wide {
		return e.unary("VSQRTPD", x)
	}
	r := e.unary("VRSQRT14PD", x)
	root, half := e.mul(x, r), e.mul(r, e.c(0.5))
	short := e.fnma(root, half, e.c(0.5))
	root, half = e.fma(root, short, root), e.fma(half, short, half)
	return e.fma(e.fnma(root, root, x), half, root)
}

// quickInv is like quickSqrt, for any x.
func (e *emitter) quickInv(x *value) *value {
	if !e.wide {
		return e.div(e.c(1), x)
	}
	rough := e.unary("VRCP14PD", x)
	short := e.fnma(x, rough, e.c(1))
	r := e.fma(rough, e.fma(short, short, short), rough)
	r = e.fma(r, e.fnma(x, r, e.c(1)), r)
	return e.choose(e.compare(r, unordered, r), rough, r) // an estimate of 0 or infinity stands
}

func addInv(e *emitter) {
	e.run(sweep{unroll256: 2, unroll512: 4, body: func(s step) {
		r := s.quickInv(s.in("x"))
		s.out("sums", s.add(r, s.once("sums")))
		s.out("inverses", r)
	}})
}

func keepLeast(e *emitter) {
	label := e.scalar("label")
	e.run(sweep{unroll256: 2, unroll512: 2, body: func(s step) {
		x, least := s.in("x"), s.in("least")
		s.out("labels", s.choose(s.compare(x, less, least), label, s.in("labels")))
		s.out("least", s.min(x, least))
	}})
}

func inRange(e *emitter) {
	lo, hi := e.scalar("lo"), e.scalar("hi")
	// A lane's total stays -1 while its elements are in range.
	ok := e.run(sweep{2, 4, []float64{-1}, func(a, b []*value) { e.set(a[0], e.and(a[0], b[0])) }, func(s step) {
		x, zero := s.in("x"), s.inRegister(s.c(0))
		ok := s.choose(s.compare(x, greaterEqual, lo), s.totals[0], zero)
		s.update(0, s.choose(s.compare(x, lessEqual, hi), ok, zero))
	}})[0]
	if e.neon {
		e.ins("VMOV %[1]s.D[0], R3; VMOV %[1]s.D[1], R4; AND R3, R4; LSR $63, R4; MOVB R4, %s", ok, e.arg("ret"))
	} else if e.wide {
		e.ins("VPMOVQ2M %s, K2; KORTESTB K2, K2; SETCS %s", ok, e.arg("ret"))
	} else {
		e.ins("VMOVMSKPD %s, AX; CMPL AX, $15; SETEQ %s", ok, e.arg("ret"))
	}
}
