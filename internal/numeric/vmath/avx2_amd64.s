//go:build !noasm

#include "go_asm.h"
#include "textflag.h"

// Throughout: SI is the source, DI the destination, AX the index, CX its limit and DX the constants.

// FIRST and NEXT go through whole groups of four, between the labels loop and done.
#define FIRST \
	XORQ AX, AX;  \
	ANDQ $-4, CX; \
	JZ   done

#define NEXT \
	ADDQ $4, AX; \
	CMPQ AX, CX; \
	JLT  loop

// EIGHTS begins a loop over groups of eight, where there is AVX-512. FOURS ends it, and begins one that NEXT ends.
#define EIGHTS \
	XORQ AX, AX; \
	CMPB ·useAVX512(SB), $0; \
	JE   fours; \
	MOVQ CX, R11; \
	ANDQ $-8, R11; \
	JZ   fours; \
	eights:

#define FOURS \
	ADDQ $8, AX; \
	CMPQ AX, R11; \
	JLT  eights; \
	fours: \
	ANDQ $-4, CX; \
	CMPQ AX, CX; \
	JGE  done; \
	loop:

// EACH does STEP, which is given six registers, in both loops.
#define EACH(STEP) \
	EIGHTS; \
	STEP(Z0, Z1, Z2, Z3, Z4, Z5); \
	FOURS; \
	STEP(Y0, Y1, Y2, Y3, Y4, Y5); \
	NEXT; \
	done: \
	VZEROUPPER

// HORNER does a step of two polynomials at once, so that neither waits on its own latency.
#define HORNER(x, first, a, second, b) \
	VFMADD213PD (first)(DX), x, a; \
	VFMADD213PD (second)(DX), x, b

// PAIR steps through a series' even terms in a and its odd ones in b. x is the argument's square.
#define PAIR(series, n, x, a, b) HORNER(x, series+64*n, a, series+64*n+64, b)

#define SINCOS(n, x, a, b) HORNER(x, constants_sin+64*n, a, constants_cos+64*n, b)

#define AFFINE(v0, v1, v2, v3, v4, v5) \
	VBROADCASTSD (R8), v0; \
	VBROADCASTSD (R9), v1; \
	VFMADD231PD  (SI)(AX*8), v0, v1; \
	VMOVUPD      v1, (DI)(AX*8)

TEXT ·affineAVX2(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	LEAQ a+48(FP), R8
	LEAQ b+56(FP), R9
	EACH(AFFINE)
	MOVQ AX, ret+64(FP)
	RET

// eˣ = 2ᵏ·eʳ, where k = round(x / ln 2) and r = x − k ln 2.
#define EXP(v0, v1, v2, v3, v4, v5) \
	VMOVUPD      constants_expMin(DX), v0; \
	VMOVUPD      constants_expMax(DX), v1; \
	VMAXPD       (SI)(AX*8), v0, v0; /* in this order, NaN survives */ \
	VMINPD       v0, v1, v0; \
	VMOVUPD      constants_round(DX), v4; \
	VFMADD231PD  constants_log2e(DX), v0, v4; \
	VSUBPD       constants_round(DX), v4, v5; /* k */ \
	VPSLLQ       $52, v4, v4; /* 2ᵏ */ \
	VFNMADD231PD constants_ln2High(DX), v5, v0; \
	VFNMADD231PD constants_ln2Low(DX), v5, v0; \
	VMULPD       v0, v0, v1; \
	VMOVUPD      (constants_exp+64*12)(DX), v2; \
	VMOVUPD      (constants_exp+64*13)(DX), v3; \
	PAIR(constants_exp, 10, v1, v2, v3); \
	PAIR(constants_exp, 8, v1, v2, v3); \
	PAIR(constants_exp, 6, v1, v2, v3); \
	PAIR(constants_exp, 4, v1, v2, v3); \
	PAIR(constants_exp, 2, v1, v2, v3); \
	PAIR(constants_exp, 0, v1, v2, v3); \
	VFMADD231PD  v3, v0, v2; \
	VMULPD       v4, v2, v2; \
	VMOVUPD      v2, (DI)(AX*8)

TEXT ·expAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	MOVQ c+48(FP), DX
	EACH(EXP)
	MOVQ AX, ret+56(FP)
	RET

// ln x = k ln 2 + 2 artanh z, where x = 2ᵏ·m, √½ ≤ m < √2 and z = (m − 1)/(m + 1). It takes x in v0.
#define LOG(v0, v1, v2, v3, v4, v5) \
	VPADDQ      constants_one(DX), v0, v0; \
	VPSUBQ      constants_rootHalf(DX), v0, v0; \
	VPSRLQ      $52, v0, v5; \
	VORPD       constants_twoTo52(DX), v5, v5; \
	VSUBPD      constants_unbias(DX), v5, v5; /* k */ \
	VANDPD      constants_mantissa(DX), v0, v0; \
	VPADDQ      constants_rootHalf(DX), v0, v0; /* m */ \
	VADDPD      constants_one(DX), v0, v1; \
	VSUBPD      constants_one(DX), v0, v0; \
	VDIVPD      v1, v0, v4; /* z */ \
	VMULPD      v4, v4, v0; \
	VMULPD      v0, v0, v1; \
	VMOVUPD     (constants_log+64*10)(DX), v2; \
	VMOVUPD     (constants_log+64*11)(DX), v3; \
	PAIR(constants_log, 8, v1, v2, v3); \
	PAIR(constants_log, 6, v1, v2, v3); \
	PAIR(constants_log, 4, v1, v2, v3); \
	PAIR(constants_log, 2, v1, v2, v3); \
	PAIR(constants_log, 0, v1, v2, v3); \
	VFMADD231PD v3, v0, v2; \
	VMULPD      v4, v2, v2; \
	VFMADD231PD constants_ln2Low(DX), v5, v2; \
	VFMADD231PD constants_ln2High(DX), v5, v2; \
	VMOVUPD     v2, (DI)(AX*8)

// It stops before four values that are not all positive, normal and finite.
TEXT ·logAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	MOVQ c+48(FP), DX
	EIGHTS
	VMOVUPD  (SI)(AX*8), Z0
	VCMPPD   $9, constants_normalMin(DX), Z0, K1  // not ≥
	VCMPPD   $14, constants_normalMax(DX), Z0, K2 // >
	KORTESTB K1, K2
	JNZ      fours
	LOG(Z0, Z1, Z2, Z3, Z4, Z5)
	FOURS
	VMOVUPD  (SI)(AX*8), Y0
	VCMPPD   $9, constants_normalMin(DX), Y0, Y1
	VCMPPD   $14, constants_normalMax(DX), Y0, Y2
	VORPD    Y1, Y2, Y1
	VTESTPD  Y1, Y1
	JNZ      done
	LOG(Y0, Y1, Y2, Y3, Y4, Y5)
	NEXT

done:
	VZEROUPPER
	MOVQ AX, ret+56(FP)
	RET

#define SQRT(v0, v1, v2, v3, v4, v5) \
	VSQRTPD (SI)(AX*8), v0; \
	VMOVUPD v0, (DI)(AX*8)

TEXT ·sqrtAVX2(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	EACH(SQRT)
	MOVQ AX, ret+48(FP)
	RET

#define RECIPROCAL(v0, v1, v2, v3, v4, v5) \
	VMOVUPD constants_one(DX), v0; \
	VDIVPD  (SI)(AX*8), v0, v0; \
	VMOVUPD v0, (DI)(AX*8)

TEXT ·reciprocalAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	MOVQ c+48(FP), DX
	EACH(RECIPROCAL)
	MOVQ AX, ret+56(FP)
	RET

#define UNITSTEP(v0, v1, v2, v3, v4, v5) \
	VMOVUPD (SI)(AX*8), v0; \
	VANDPD  constants_sign(DX), v0, v0; \
	VORPD   constants_half(DX), v0, v0; \
	VADDPD  constants_half(DX), v0, v0; \
	VMOVUPD v0, (DI)(AX*8)

TEXT ·stepAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), CX
	MOVQ c+48(FP), DX
	EACH(UNITSTEP)
	MOVQ AX, ret+56(FP)
	RET

// With k = round(x) and r = x − k, both results are those of πr, negated if k is odd.
#define SINCOSPI(v0, v1, v2, v3, v4, v5) \
	VMOVUPD (SI)(AX*8), v0; \
	VADDPD  constants_roundEven(DX), v0, v4; \
	VSUBPD  constants_roundEven(DX), v4, v5; /* k */ \
	VSUBPD  v5, v0, v0; /* r */ \
	VPSLLQ  $63, v4, v4; /* the sign */ \
	VMULPD  v0, v0, v1; \
	VMOVUPD (constants_sin+64*11)(DX), v2; \
	VMOVUPD (constants_cos+64*11)(DX), v3; \
	SINCOS(10, v1, v2, v3); \
	SINCOS(9, v1, v2, v3); \
	SINCOS(8, v1, v2, v3); \
	SINCOS(7, v1, v2, v3); \
	SINCOS(6, v1, v2, v3); \
	SINCOS(5, v1, v2, v3); \
	SINCOS(4, v1, v2, v3); \
	SINCOS(3, v1, v2, v3); \
	SINCOS(2, v1, v2, v3); \
	SINCOS(1, v1, v2, v3); \
	SINCOS(0, v1, v2, v3); \
	VMULPD  v0, v2, v2; \
	VXORPD  v4, v2, v2; \
	VXORPD  v4, v3, v3; \
	VMOVUPD v2, (DI)(AX*8); \
	VMOVUPD v3, (BX)(AX*8)

TEXT ·sinCosPiAVX2(SB), NOSPLIT, $0-88
	MOVQ sin_base+0(FP), DI
	MOVQ cos_base+24(FP), BX
	MOVQ x_base+48(FP), SI
	MOVQ x_len+56(FP), CX
	MOVQ c+72(FP), DX
	EACH(SINCOSPI)
	MOVQ AX, ret+80(FP)
	RET

// ACCUMULATE adds the squared differences between one coordinate of a point and that of eight others, in Y8 and Y9.
#define ACCUMULATE(coordinate, low, high) \
	VBROADCASTSD coordinate, Y10; \
	VSUBPD       Y8, Y10, Y11;    \
	VSUBPD       Y9, Y10, Y12;    \
	VFMADD231PD  Y11, Y11, low;   \
	VFMADD231PD  Y12, Y12, high

#define STORE(low, high) \
	VMOVUPD low, (DI);    \
	VMOVUPD high, 32(DI); \
	LEAQ    (DI)(R8*8), DI

#define CLEAR(low, high) \
	VXORPD low, low, low; \
	VXORPD high, high, high

// Four rows of x against eight points, whose coordinates are interleaved in panel.
TEXT ·distancesAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ dstStride+8(FP), R8
	MOVQ x+16(FP), SI
	MOVQ xStride+24(FP), R9
	MOVQ panel+32(FP), DX
	MOVQ dims+40(FP), CX
	SHLQ $3, R9
	LEAQ (R9)(R9*2), R10
	CLEAR(Y0, Y1)
	CLEAR(Y2, Y3)
	CLEAR(Y4, Y5)
	CLEAR(Y6, Y7)

loop:
	VMOVUPD (DX), Y8
	VMOVUPD 32(DX), Y9
	ACCUMULATE((SI), Y0, Y1)
	ACCUMULATE((SI)(R9*1), Y2, Y3)
	ACCUMULATE((SI)(R9*2), Y4, Y5)
	ACCUMULATE((SI)(R10*1), Y6, Y7)
	ADDQ    $8, SI
	ADDQ    $64, DX
	DECQ    CX
	JNZ     loop
	STORE(Y0, Y1)
	STORE(Y2, Y3)
	STORE(Y4, Y5)
	STORE(Y6, Y7)
	VZEROUPPER
	RET

// EIGHT does STEP for one coordinate of each of eight points, with the register that holds its sums.
#define EIGHT(STEP) \
	STEP((SI), Z0);        \
	STEP((SI)(R9*1), Z1);  \
	STEP((SI)(R9*2), Z2);  \
	STEP((SI)(R10*1), Z3); \
	STEP((BX), Z4);        \
	STEP((BX)(R9*1), Z5);  \
	STEP((BX)(R9*2), Z6);  \
	STEP((BX)(R10*1), Z7)

#define CLEAR512(coordinate, sums) VXORPD sums, sums, sums

#define ACCUMULATE512(coordinate, sums) \
	VSUBPD.BCST coordinate, Z8, Z9; \
	VFMADD231PD Z9, Z9, sums

#define STORE512(coordinate, sums) \
	VMOVUPD sums, (DI); \
	LEAQ    (DI)(R8*8), DI

// The same for eight rows of x.
TEXT ·distancesAVX512(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ dstStride+8(FP), R8
	MOVQ x+16(FP), SI
	MOVQ xStride+24(FP), R9
	MOVQ panel+32(FP), DX
	MOVQ dims+40(FP), CX
	SHLQ $3, R9
	LEAQ (R9)(R9*2), R10
	LEAQ (SI)(R9*4), BX
	EIGHT(CLEAR512)

loop:
	VMOVUPD (DX), Z8
	EIGHT(ACCUMULATE512)
	ADDQ    $8, SI
	ADDQ    $8, BX
	ADDQ    $64, DX
	DECQ    CX
	JNZ     loop
	EIGHT(STORE512)
	VZEROUPPER
	RET

#define COMBINE(v0, v1, v2, v3, v4, v5) \
	VBROADCASTSD (R8), v0; \
	VBROADCASTSD (R9), v1; \
	VMULPD       (SI)(AX*8), v0, v0; \
	VMULPD       (DX)(AX*8), v1, v1; \
	VFMADD231PD  (BX)(AX*8), v0, v1; \
	VMOVUPD      v1, (DI)(AX*8)

TEXT ·combineAVX2(SB), NOSPLIT, $0-120
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	LEAQ alpha+24(FP), R8
	MOVQ a_base+32(FP), SI
	MOVQ b_base+56(FP), BX
	LEAQ beta+80(FP), R9
	MOVQ c_base+88(FP), DX
	EACH(COMBINE)
	MOVQ AX, ret+112(FP)
	RET

// AHEAD asks early for float32 values, since the processor does not look past the end of a page.
#define AHEAD PREFETCHT0 2048(SI)(AX*4)

TEXT ·standardizeAVX2(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ mean_base+48(FP), BX
	MOVQ scale_base+72(FP), DX
	ANDQ $-8, CX
	FIRST
	VXORPS Y8, Y8, Y8

loop:
	AHEAD
	VMOVUPS (SI)(AX*4), Y0
	VSUBPS  (BX)(AX*4), Y0, Y0
	VMULPS  (DX)(AX*4), Y0, Y0
	VCMPPS  $4, (DX)(AX*4), Y8, Y1 // ≠
	VANDPS  Y1, Y0, Y0
	VMOVUPS Y0, (DI)(AX*4)
	ADDQ    $4, AX // a register holds eight
	NEXT

done:
	VZEROUPPER
	MOVQ AX, ret+96(FP)
	RET

TEXT ·addMomentsAVX2(SB), NOSPLIT, $0-104
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ squares_base+24(FP), BX
	MOVQ x_base+48(FP), SI
	MOVQ origin_base+72(FP), DX
	FIRST

loop:
	AHEAD
	VMOVUPS     (SI)(AX*4), X0
	VSUBPS      (DX)(AX*4), X0, X0
	VCVTPS2PD   X0, Y0
	VADDPD      (DI)(AX*8), Y0, Y1
	VFMADD213PD (BX)(AX*8), Y0, Y0
	VMOVUPD     Y1, (DI)(AX*8)
	VMOVUPD     Y0, (BX)(AX*8)
	NEXT

done:
	VZEROUPPER
	MOVQ AX, ret+96(FP)
	RET

// It stops at a mean that has an index out of range. BX counts the runs, and R8 goes along one up to R9.
TEXT ·meansOfRunsAVX2(SB), NOSPLIT, $0-112
	MOVQ dst_base+0(FP), DI
	MOVQ x_base+24(FP), SI
	MOVQ runs_base+48(FP), R11
	MOVQ ends_base+72(FP), R12
	MOVQ c+96(FP), DX
	XORQ AX, AX
	XORQ BX, BX

mean:
	CMPQ   AX, dst_len+8(FP)
	JGE    done
	MOVL   (R12)(AX*4), CX
	CMPQ   CX, runs_len+56(FP)
	JHI    done
	VXORPD X0, X0, X0 // the weighted sum and count

run:
	CMPQ   BX, CX
	JGE    divide
	MOVL   Run_First(R11), R8
	MOVL   Run_End(R11), R9
	CMPQ   R9, x_len+32(FP)
	JHI    done
	CMPQ   R8, R9
	JHI    done
	VXORPD Y1, Y1, Y1 // sums
	VXORPD Y2, Y2, Y2 // counts

four:
	MOVQ       R9, R10
	SUBQ       R8, R10
	MOVQ       $4, R13
	CMPQ       R10, R13
	CMOVQGT    R13, R10
	NEGQ       R10
	VMOVUPS    (constants_fourThenNone+16)(DX)(R10*4), X3 // the lanes within the run
	VMASKMOVPS (SI)(R8*4), X3, X4
	VCMPPS     $7, X4, X4, X5                             // not NaN
	VANDPS     X5, X4, X4
	VANDPS     X5, X3, X3
	VCVTPS2PD  X4, Y4
	VCVTDQ2PD  X3, Y3                                     // −1 for each value
	VADDPD     Y4, Y1, Y1
	VSUBPD     Y3, Y2, Y2
	ADDQ       $4, R8
	CMPQ       R8, R9
	JLT        four

	VHADDPD      Y2, Y1, Y1
	VEXTRACTF128 $1, Y1, X2
	VADDPD       X2, X1, X1
	VBROADCASTSS Run_Weight(R11), X2
	VCVTPS2PD    X2, X2
	VMULPD       X2, X1, X1
	VADDPD       X1, X0, X0
	ADDQ         $Run__size, R11
	INCQ         BX
	JMP          run

divide:
	VUNPCKHPD X0, X0, X1
	VDIVSD    X1, X0, X0
	VCVTSD2SS X0, X0, X0
	VCMPPS    $3, X0, X0, X1 // 0/0 is a NaN with a sign, and Go's has none
	VPSLLD    $31, X1, X1
	VANDNPS   X0, X1, X0
	VMOVSS    X0, (DI)(AX*4)
	INCQ      AX
	JMP       mean

done:
	VZEROUPPER
	MOVQ AX, ret+104(FP)
	RET
