package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const outlierCheck arguments = "outlierCheck"

// magnitudeMask has every bit of a float but its sign.
func magnitudeMask() reg.Register {
	mask := zeroed()
	asm.VPCMPEQD(mask, mask, mask)
	asm.VPSRLD(operand.U8(1), mask, mask)
	return mask
}

// measurePeaks compares magnitudes as integers, among which a NaN is the maxima.
func measurePeaks() {
	const pairs = 36
	kernel("measureAVX2", outlierCheck)
	mask, weights := magnitudeMask(), outlierCheck.load("weights")
	peaks, values, stride := outlierCheck.load("peaks"), outlierCheck.load("values"), outlierCheck.bytes("stride")
	upTo("column", outlierCheck.length("peaks"), 2*lanes, func(column reg.Register) {
		row, maxima := asm.GP64(), zeros(2)
		asm.LEAQ(element(values, column), row)
		for pair := range pairs {
			weight := broadcast(at(weights).Offset(pair * floatBytes))
			for half, peak := range maxima {
				asm.VPMAXSD(times(compute(asm.VANDPS, at(row).Offset(half*vectorBytes), mask), weight), peak, peak)
			}
			asm.ADDQ(stride, row)
		}
		for half, peak := range maxima {
			asm.VMOVUPS(peak, element(peaks, column).Offset(half*vectorBytes))
		}
	})
	leave()
}

func nextSuspect() {
	const allLanes = 1<<lanes - 1
	kernel("nextAVX2", outlierCheck)
	mask, gain := magnitudeMask(), broadcast(outlierCheck.field("gain"))
	floors := []reg.Register{loaded(outlierCheck.field("floors")), loaded(outlierCheck.field("floors").Offset(vectorBytes))}
	peaks, values := outlierCheck.load("peaks"), outlierCheck.load("values")
	from, columns, index := outlierCheck.load("from"), outlierCheck.load("columns"), outlierCheck.load("at")
	asm.Label("result")
	asm.CMPQ(index, outlierCheck.length("from"))
	asm.JGE(operand.LabelRef("end"))
	offset, column, passedBits := asm.GP64(), asm.GP64(), asm.GP32()
	asm.MOVLQSX(element(from, index), offset)
	asm.MOVLQSX(element(columns, index), column)
	var passed []reg.Register
	for half, floor := range floors {
		value := compute(asm.VANDPS, element(values, offset).Offset(half*vectorBytes), mask)
		asm.VMULPS(gain, value, value)
		asm.VMAXPS(value, floor, value)
		asm.VCMPPS(operand.U8(greaterSignaling), element(peaks, column).Offset(half*vectorBytes), value, value)
		passed = append(passed, value)
	}
	asm.VMOVMSKPS(compute(asm.VANDPS, passed[1], passed[0]), passedBits)
	asm.CMPL(passedBits, operand.U32(allLanes))
	asm.JNE(operand.LabelRef("found"))
	asm.INCQ(index)
	asm.JMP(operand.LabelRef("result"))
	asm.Label("found")
	for half, lanesPassed := range passed {
		asm.VMOVMSKPS(lanesPassed, passedBits)
		asm.NOTL(passedBits)
		asm.MOVB(passedBits.As8(), outlierCheck.field("suspects").Offset(half))
	}
	asm.Label("end")
	asm.MOVQ(index, outlierCheck.field("at"))
	leave()
}
