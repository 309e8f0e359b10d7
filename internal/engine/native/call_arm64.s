//go:build !purego && unix

#include "textflag.h"

// func call(entry *byte, memory, pool *float64)
TEXT ·call(SB), NOSPLIT|NOFRAME, $0-24
	MOVD entry+0(FP), R2
	MOVD memory+8(FP), R0
	MOVD pool+16(FP), R1
	JMP  (R2)
