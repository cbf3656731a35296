#include "go_asm.h"
#include "textflag.h"

// The kernel passes the signal in R0, its siginfo in R1 and the context in R2, and restores every register afterwards.
TEXT ·onBusError(SB), NOSPLIT|NOFRAME, $0-0
	MOVD $·regions(SB), R9
	LDAR (R9), R9

search:
	CBZ  R9, foreign
	MOVD 16(R1), R10            // si_addr
	MOVD region_start(R9), R11
	MOVD region_length(R9), R12
	SUB  R11, R10
	CMP  R12, R10
	BLO  found
	MOVD region_next(R9), R9
	B    search

found:
	MOVW  $1, R10
	ADD   $region_blanked, R9
	STLRW R10, (R9)
	MOVD  R0, R13
	MOVD  R1, R14
	MOVD  R2, R15
	MOVD  R11, R0
	MOVD  R12, R1
	MOVD  $const_blankProt, R2
	MOVD  $const_blankFlags, R3
	MOVD  $-1, R4
	MOVD  $0, R5
	MOVD  $const_sysMmap, R8
	SVC
	CMP   R11, R0
	BNE   failed
	RET

failed:
	MOVD R13, R0
	MOVD R14, R1
	MOVD R15, R2

foreign:
	MOVD ·nextHandler(SB), R9
	B    (R9)

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	MOVD $·onBusError(SB), R0
	MOVD R0, ret+0(FP)
	RET
