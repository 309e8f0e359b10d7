package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd/series"
)

// bits returns a constant with the given bit pattern. A kernel that has
// constants keeps their table in R13.
func (e *emitter) bits(b uint64) *value {
	i := slices.Index(e.constants, b)
	if i < 0 {
		i, e.constants = len(e.constants), append(e.constants, b)
	}
	return &value{memory: fmt.Sprintf("%d(R13)", 32*i), broadcast: e.wide}
}

// c returns a constant.
func (e *emitter) c(x float64) *value { return e.bits(math.Float64bits(x)) }

// inRegister loads v if it is in memory.
func (e *emitter) inRegister(v *value) *value {
	if v.memory == "" {
		return v
	} else if e.neon {
		return e.neonLoad(v.memory, false)
	}
	return e.define(func(out *value) {
		if v.broadcast {
			e.ins("VBROADCASTSD %s, %s", v, out)
		} else {
			e.ins("VMOVUPD %s, %s", v, out)
		}
	})
}

// splat loads one element into every lane.
func (e *emitter) splat(address string) *value {
	return e.inRegister(&value{memory: address, broadcast: true})
}

// scalar pins an argument in every lane of a register.
func (e *emitter) scalar(name string) *value {
	v := e.pin()
	if e.neon {
		e.ins("FMOVD %s, F%s; VDUP %[3]s.D[0], %[3]s.D2", e.arg(name), v.reg[1:], v)
	} else {
		e.ins("VBROADCASTSD %s, %s", e.arg(name), v)
	}
	return v
}

// operand returns a vector in memory for a single use. If masked, it is loaded
// at once, with zeros outside the mask.
func (e *emitter) operand(address string, masked bool) *value {
	if !masked {
		return &value{memory: address}
	} else if e.neon {
		return e.neonLoad(address, true)
	}
	return e.define(func(out *value) {
		if e.wide {
			e.ins("VMOVUPD.Z %s, K1, %s", address, out)
		} else {
			e.ins("VMASKMOVPD %s, Y15, %s", address, out)
		}
	})
}

func (e *emitter) load(address string, masked bool) *value {
	return e.inRegister(e.operand(address, masked))
}

func (e *emitter) store(address string, masked bool, v *value) {
	v = e.inRegister(v)
	e.pending = append(e.pending, operation{in: []*value{v}, emit: func() {
		switch {
		case e.neon:
			name, r := neonMoves(masked, v)
			e.ins("%s %s, %s", name, r, address)
		case !masked:
			e.ins("VMOVUPD %s, %s", v, address)
		case e.wide:
			e.ins("VMOVUPD %s, K1, %s", v, address)
		default:
			e.ins("VMASKMOVPD %s, Y15, %s", v, address)
		}
	}})
}

// suffixed marks an instruction whose operand v is broadcast.
func suffixed(name string, v *value) string {
	if v.broadcast {
		return name + ".BCST"
	}
	return name
}

func (e *emitter) unary(name string, a *value) *value {
	if e.neon {
		return e.neonOperate(name, a)
	}
	a = e.inRegister(a)
	return e.define(func(out *value) { e.ins("%s %s, %s", name, a, out) }, a)
}

func (e *emitter) binary(name string, a, b *value) *value {
	if e.neon {
		return e.neonOperate(name, a, b)
	}
	a = e.inRegister(a)
	return e.define(func(out *value) { e.ins("%s %s, %s, %s", suffixed(name, b), b, a, out) }, a, b)
}

func (e *emitter) add(a, b *value) *value { return e.binary("VADDPD", a, b) }
func (e *emitter) sub(a, b *value) *value { return e.binary("VSUBPD", a, b) }
func (e *emitter) mul(a, b *value) *value { return e.binary("VMULPD", a, b) }
func (e *emitter) div(a, b *value) *value { return e.binary("VDIVPD", a, b) }
func (e *emitter) and(a, b *value) *value { return e.binary("VANDPD", a, b) }
func (e *emitter) or(a, b *value) *value  { return e.binary("VORPD", a, b) }

// min and max return b if either is NaN.
func (e *emitter) min(a, b *value) *value { return e.binary("VMINPD", a, b) }
func (e *emitter) max(a, b *value) *value { return e.binary("VMAXPD", a, b) }

// addInt and subInt treat the lanes as integers.
func (e *emitter) addInt(a, b *value) *value { return e.binary("VPADDQ", a, b) }
func (e *emitter) subInt(a, b *value) *value { return e.binary("VPSUBQ", a, b) }

const signBit = 1 << 63

func (e *emitter) negAbs(x *value) *value { return e.or(x, e.bits(signBit)) }

// fma returns a·b + c, and fnma c - a·b.
func (e *emitter) fma(a, b, c *value) *value  { return e.fused("VFMADD", a, b, c) }
func (e *emitter) fnma(a, b, c *value) *value { return e.fused("VFNMADD", a, b, c) }

func (e *emitter) fused(name string, a, b, c *value) *value {
	if e.neon {
		return e.neonUpdate(neonNames[name], c, a, b)
	}
	if a.memory != "" {
		a, b = b, a
	}
	a = e.inRegister(a)
	if b.memory != "" {
		c = e.inRegister(c)
	}
	return e.define(func(out *value) {
		form := func(order string, third, second *value) {
			e.ins("%s %s, %s, %s", suffixed(name+order+"PD", third), third, second, out)
		}
		switch out.reg {
		case c.reg:
			form("231", b, a)
		case b.reg:
			form("213", c, a)
		default:
			if out.reg != a.reg {
				e.ins("VMOVAPD %s, %s", a, out)
			}
			if b.memory != "" {
				form("132", b, c)
			} else {
				form("213", c, b)
			}
		}
	}, a, b, c)
}

// A predicate is the immediate operand of VCMPPD. Each but unordered is false
// for NaN.
type predicate int

const (
	equal        predicate = 0x00
	unordered    predicate = 0x03
	less         predicate = 0x11
	lessEqual    predicate = 0x12
	greaterEqual predicate = 0x1d
	greater      predicate = 0x1e
)

func (e *emitter) compare(a *value, p predicate, b *value) *value {
	if e.neon {
		return e.neonCompare(a, p, b)
	}
	a = e.inRegister(a)
	m := e.define(func(out *value) { e.ins("%s $%d, %s, %s, %s", suffixed("VCMPPD", b), p, b, a, out) }, a, b)
	m.mask = e.wide
	return m
}

// choose returns yes in the lanes of mask, and no in the others.
func (e *emitter) choose(mask, yes, no *value) *value {
	if e.neon {
		return e.neonUpdate("BSL", mask, yes, no)
	}
	no = e.inRegister(no)
	return e.define(func(out *value) {
		if e.wide {
			e.ins("%s %s, %s, %s, %s", suffixed("VBLENDMPD", yes), yes, no, mask, out)
		} else {
			e.ins("VBLENDVPD %s, %s, %s, %s", mask, yes, no, out)
		}
	}, mask, yes, no)
}

// partialMask returns the mask that setMask made.
func (e *emitter) partialMask() *value {
	if e.wide {
		return &value{reg: "K1", mask: true, pinned: true}
	}
	return &value{reg: e.either("Y15", neonMask), pinned: true}
}

func (e *emitter) polynomial(x *value, coefficients []float64) *value {
	return series.Estrin(x, coefficients, e.c, func(x *value) *value { return e.mul(x, x) }, e.fma)
}

// foldTo256 combines the halves of a pinned 512-bit register with the given
// instruction. The register must be one of the first sixteen.
func (e *emitter) foldTo256(name string, v *value) {
	if e.wide {
		t := e.pin()
		e.ins("VEXTRACTF64X4 $1, %s, %s; %s %[2]s, %[4]s, %[4]s", v, t.y(), name, v.y())
		e.release(t)
	}
}

// foldLanes combines all lanes of a pinned register into its lowest.
func (e *emitter) foldLanes(name string, v *value) {
	e.flush()
	e.foldTo256(name, v)
	t := e.pin()
	e.ins("VEXTRACTF128 $1, %s, %s; %s %[2]s, %[4]s, %[4]s", v.y(), t.x(), name, v.x())
	e.ins("VUNPCKHPD %[1]s, %[1]s, %s; %s %[2]s, %[1]s, %[1]s", v.x(), t.x(), name)
	e.release(t)
}

// returnSum makes the sum of a pinned register's lanes the kernel's result.
func (e *emitter) returnSum(v *value) {
	if e.neon {
		e.flush()
		e.word("FADDP", v.reg, v.reg)
		e.ins("FMOVD F%s, %s", v.reg[1:], e.arg("ret"))
		return
	}
	e.foldLanes("VADDPD", v)
	e.ins("VMOVSD %s, %s", v.x(), e.arg("ret"))
}
