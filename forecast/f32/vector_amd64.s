//go:build !noasm

#include "go_asm.h"
#include "textflag.h"

// BEGIN points DI at dst, and sets CX to the length that can be done, or jumps to done.
#define BEGIN \
	MOVQ dst_base+0(FP), DI; \
	MOVQ dst_len+8(FP), CX; \
	XORQ AX, AX; \
	CMPB ·useAVX2(SB), $0; \
	JE   done; \
	ANDQ $~7, CX; \
	JZ   done

// NEXT stores Y0 and goes round again.
#define NEXT \
	VMOVUPS Y0, (DI)(AX*4); \
	ADDQ    $8, AX; \
	CMPQ    AX, CX; \
	JLT     loop; \
	VZEROUPPER

TEXT ·addScaledFast(SB), NOSPLIT, $0-88
	BEGIN
	MOVQ         x_base+24(FP), SI
	MOVQ         y_base+48(FP), DX
	VBROADCASTSS scale+72(FP), Y1
	PCALIGN      $32

loop:
	VMULPS (SI)(AX*4), Y1, Y0
	VADDPS (DX)(AX*4), Y0, Y0
	NEXT

done:
	MOVQ AX, ret+80(FP)
	RET

// LOAD_TERM points SI at the series of the term at DX, fills Y4 with its weight, and moves DX on.
#define LOAD_TERM \
	MOVQ         term_series(DX), SI; \
	VBROADCASTSS term_weight(DX), Y4; \
	ADDQ         $term__size, DX

#define ADD_TERM(offset, sum) \
	VMULPS offset(SI)(AX*4), Y4, Y5; \
	VADDPS Y5, sum, sum

// It does four registers at a time while it can, so that their additions overlap.
TEXT ·combineFast(SB), NOSPLIT, $0-56
	BEGIN
	MOVQ   terms_base+24(FP), R8
	MOVQ   terms_len+32(FP), R9
	IMUL3Q $term__size, R9, R9
	ADDQ   R8, R9
	MOVQ   CX, BX
	ANDQ   $~31, BX
	JZ     loop

wide:
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3
	MOVQ   R8, DX

wideTerm:
	LOAD_TERM
	ADD_TERM(0, Y0)
	ADD_TERM(32, Y1)
	ADD_TERM(64, Y2)
	ADD_TERM(96, Y3)
	CMPQ    DX, R9
	JCS     wideTerm
	VMOVUPS Y0, (DI)(AX*4)
	VMOVUPS Y1, 32(DI)(AX*4)
	VMOVUPS Y2, 64(DI)(AX*4)
	VMOVUPS Y3, 96(DI)(AX*4)
	ADDQ    $32, AX
	CMPQ    AX, BX
	JLT     wide
	CMPQ    AX, CX
	JLT     loop
	VZEROUPPER
	JMP     done

loop:
	VXORPS Y0, Y0, Y0
	MOVQ   R8, DX

term:
	LOAD_TERM
	ADD_TERM(0, Y0)
	CMPQ DX, R9
	JCS  term
	NEXT

done:
	MOVQ AX, ret+48(FP)
	RET

TEXT ·andFast(SB), NOSPLIT, $0-64
	BEGIN
	MOVQ         x_base+24(FP), SI
	VBROADCASTSS mask+48(FP), Y1

loop:
	VANDPS (SI)(AX*4), Y1, Y0
	NEXT

done:
	MOVQ AX, ret+56(FP)
	RET

TEXT ·mulFast(SB), NOSPLIT, $0-80
	BEGIN
	MOVQ x_base+24(FP), SI
	MOVQ y_base+48(FP), DX

loop:
	VMOVUPS (SI)(AX*4), Y0
	VMULPS  (DX)(AX*4), Y0, Y0
	NEXT

done:
	MOVQ AX, ret+72(FP)
	RET
