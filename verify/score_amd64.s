//go:build !noasm

#include "go_asm.h"
#include "textflag.h"

// In every function AX indexes the row, and R8, R9 and R10 are the weights, forecasts and observations.
#define BEGIN \
	MOVQ dst+0(FP), DI; \
	MOVQ c+8(FP), SI; \
	MOVQ rows+16(FP), CX; \
	MOVQ stride+24(FP), DX; \
	MOVQ weight+32(FP), R8; \
	MOVQ forecast+40(FP), R9; \
	MOVQ observed+48(FP), R10; \
	XORQ AX, AX; \
	VMOVUPS constants_sign(SI), Y14

#define NEXT(label) \
	ADDQ DX, AX; \
	DECQ CX; \
	JNZ  label

#define ZERO(y) VXORPS y, y, y

// One step of Horner's rule at Y7, for a polynomial in Y8 and its slope in Y9.
#define HORNER(i) \
	VFMADD213PS Y8, Y7, Y9; \
	VFMADD213PS (constants_polynomial+32*i)(SI), Y7, Y8

// NORMAL limits Y7, and sets Y10 to the tail there, Y8 to 1/P and Y9 to P'.
#define NORMAL \
	VMINPS  constants_far(SI), Y7, Y7; \
	VMOVUPS constants_polynomial(SI), Y8; \
	ZERO(Y9); \
	HORNER(1); HORNER(2); HORNER(3); HORNER(4); HORNER(5); HORNER(6); \
	VMOVUPS constants_one(SI), Y10; \
	VDIVPS  Y8, Y10, Y8; \
	VMULPS  Y8, Y8, Y10; \
	VMULPS  Y10, Y10, Y10; \
	VMULPS  Y10, Y10, Y10; \
	VMULPS  Y10, Y10, Y10; \
	VMULPS  constants_half(SI), Y10, Y10

TEXT ·errorSums(SB), NOSPLIT, $0-56
	BEGIN
	ZERO(Y0); ZERO(Y1); ZERO(Y2); ZERO(Y3); ZERO(Y4); ZERO(Y5); ZERO(Y6)

row:
	VMOVUPS     (R8)(AX*4), Y7
	VMOVUPS     (R9)(AX*4), Y8
	VMOVUPS     (R10)(AX*4), Y9
	VSUBPS      Y9, Y8, Y10     // error
	VMULPS      Y7, Y10, Y11    // weighted
	VADDPS      Y7, Y0, Y0
	VFMADD231PS Y11, Y10, Y1
	VANDNPS     Y11, Y14, Y12
	VADDPS      Y12, Y2, Y2
	VADDPS      Y11, Y3, Y3
	VMULPS      Y7, Y8, Y11
	VFMADD231PS Y11, Y9, Y4
	VFMADD231PS Y11, Y8, Y5
	VMULPS      Y7, Y9, Y11
	VFMADD231PS Y11, Y9, Y6
	NEXT(row)
	VMOVUPS     Y0, (DI)
	VMOVUPS     Y1, 32(DI)
	VMOVUPS     Y2, 64(DI)
	VMOVUPS     Y3, 96(DI)
	VMOVUPS     Y4, 128(DI)
	VMOVUPS     Y5, 160(DI)
	VMOVUPS     Y6, 192(DI)
	VZEROUPPER
	RET

TEXT ·distributionSums(SB), NOSPLIT, $0-64
	BEGIN
	MOVQ spread+56(FP), R11
	ZERO(Y0); ZERO(Y1)

row:
	VMOVUPS     (R8)(AX*4), Y2
	VMOVUPS     (R11)(AX*4), Y3
	VMOVUPS     (R9)(AX*4), Y4
	VSUBPS      (R10)(AX*4), Y4, Y4
	VANDNPS     Y4, Y14, Y4                   // miss
	VMULPS      constants_z90(SI), Y3, Y5
	VCMPPS      $2, Y5, Y4, Y5                // miss <= Z90·spread
	VANDPS      Y2, Y5, Y5
	VADDPS      Y5, Y1, Y1
	VDIVPS      Y3, Y4, Y7
	NORMAL
	VMULPS      Y8, Y9, Y9
	VFMSUB132PS constants_sixteen(SI), Y7, Y9 // density/tail - z
	VADDPS      Y10, Y10, Y10
	VFMSUB213PS constants_rootPi(SI), Y10, Y9
	VFMADD213PS Y4, Y3, Y9
	VFMADD231PS Y2, Y9, Y0
	NEXT(row)
	VMOVUPS     Y0, (DI)
	VMOVUPS     Y1, 32(DI)
	VZEROUPPER
	RET

TEXT ·brierSums(SB), NOSPLIT, $0-72
	BEGIN
	MOVQ spread+56(FP), R11
	MOVQ threshold+64(FP), R12
	ZERO(Y0); ZERO(Y1)

row:
	VMOVUPS     (R12)(AX*4), Y2
	VSUBPS      (R9)(AX*4), Y2, Y3
	VDIVPS      (R11)(AX*4), Y3, Y3
	VANDNPS     Y3, Y14, Y7
	NORMAL
	VCMPPS      $1, Y1, Y3, Y3            // the tail is on the side of no event
	VCMPPS      $1, (R10)(AX*4), Y2, Y2   // the event happened
	VXORPS      Y2, Y3, Y3
	VANDPS      constants_one(SI), Y3, Y3 // 1 if the observation fell in the tail
	VSUBPS      Y3, Y10, Y10
	VMULPS      Y10, Y10, Y10
	VFMADD231PS (R8)(AX*4), Y10, Y0
	NEXT(row)
	VMOVUPS     Y0, (DI)
	VZEROUPPER
	RET
