//go:build !purego && unix

#include "textflag.h"

// func call(entry *byte, memory, pool *float64)
TEXT ·call(SB), NOSPLIT, $0-24
	MOVQ entry+0(FP), AX
	MOVQ memory+8(FP), DI
	MOVQ pool+16(FP), SI
	JMP  AX
