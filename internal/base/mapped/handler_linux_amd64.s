#include "go_asm.h"
#include "textflag.h"

// The kernel passes the signal in DI, its siginfo in SI and the context in DX, and restores every register afterwards.
TEXT ·onBusError(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ ·regions(SB), R11

search:
	TESTQ R11, R11
	JZ    foreign
	MOVQ  16(SI), AX             // si_addr
	SUBQ  region_start(R11), AX
	CMPQ  AX, region_length(R11)
	JCS   found
	MOVQ  region_next(R11), R11
	JMP   search

found:
	MOVL    $1, region_blanked(R11)
	MOVQ    DI, R12
	MOVQ    SI, R13
	MOVQ    DX, BX
	MOVQ    region_start(R11), DI
	MOVQ    region_length(R11), SI
	MOVQ    $const_blankProt, DX
	MOVQ    $const_blankFlags, R10
	MOVQ    $-1, R8
	XORL    R9, R9
	MOVQ    $const_sysMmap, AX
	SYSCALL
	CMPQ    AX, DI
	JNE     failed
	RET

failed:
	MOVQ R12, DI
	MOVQ R13, SI
	MOVQ BX, DX

foreign:
	MOVQ ·nextHandler(SB), AX
	JMP  AX

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ ·onBusError(SB), AX
	MOVQ AX, ret+0(FP)
	RET
