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

TEXT ·rootOfRatioFast(SB), NOSPLIT, $0-80
	BEGIN
	MOVQ   x_base+24(FP), SI
	MOVQ   y_base+48(FP), DX
	VXORPS Y1, Y1, Y1

loop:
	VMOVUPS (SI)(AX*4), Y0
	VDIVPS  (DX)(AX*4), Y0, Y0
	VMULPS  (DI)(AX*4), Y0, Y0
	VMAXPS  Y1, Y0, Y0         // NaN too becomes zero
	VSQRTPS Y0, Y0
	NEXT

done:
	MOVQ AX, ret+72(FP)
	RET

// FOUR_COLUMNS turns four columns of the eight rows at SI and R10 into rows at DI, and moves all three on.
#define FOUR_COLUMNS \
	VMOVUPS     (SI), X0; \
	VMOVUPS     (SI)(R8*1), X1; \
	VMOVUPS     (SI)(R8*2), X2; \
	VMOVUPS     (SI)(R9*1), X3; \
	VINSERTF128 $1, (R10), Y0, Y0; \
	VINSERTF128 $1, (R10)(R8*1), Y1, Y1; \
	VINSERTF128 $1, (R10)(R8*2), Y2, Y2; \
	VINSERTF128 $1, (R10)(R9*1), Y3, Y3; \
	VUNPCKLPS   Y1, Y0, Y4; \
	VUNPCKHPS   Y1, Y0, Y5; \
	VUNPCKLPS   Y3, Y2, Y6; \
	VUNPCKHPS   Y3, Y2, Y7; \
	VUNPCKLPD   Y6, Y4, Y0; \
	VUNPCKHPD   Y6, Y4, Y1; \
	VUNPCKLPD   Y7, Y5, Y2; \
	VUNPCKHPD   Y7, Y5, Y3; \
	VMOVUPS     Y0, (DI); \
	VMOVUPS     Y1, (DI)(DX*1); \
	LEAQ        (DI)(DX*2), DI; \
	VMOVUPS     Y2, (DI); \
	VMOVUPS     Y3, (DI)(DX*1); \
	LEAQ        (DI)(DX*2), DI; \
	ADDQ        $16, SI; \
	ADDQ        $16, R10

TEXT ·transposeFast(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ dstStride+48(FP), DX
	MOVQ srcStride+56(FP), R8
	MOVQ columns+64(FP), CX
	SHLQ $2, DX
	SHLQ $2, R8
	LEAQ (R8)(R8*2), R9
	LEAQ (SI)(R8*4), R10
	XORQ AX, AX
	CMPB ·useAVX2(SB), $0
	JE   done
	ANDQ $~3, CX
	JZ   done

loop:
	FOUR_COLUMNS
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  loop
	VZEROUPPER

done:
	MOVQ AX, ret+72(FP)
	RET
