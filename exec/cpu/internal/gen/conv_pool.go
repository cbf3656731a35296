package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const windows arguments = "windows"

func pools() {
	poolKernel("maxPoolAVX2", func(w window) {
		best, nans := zeroed(), zeroed()
		asm.VMOVUPS(at(w.in("image")), best)
		w.eachTap("tap", "image", func(pixel operand.Mem, _ reg.Register) {
			value := loaded(pixel)
			asm.VMAXPS(best, value, best)
			asm.VORPS(compare(value, unordered, value), nans, nans)
		})
		asm.VORPS(nans, best, best)
		asm.VMOVUPS(best, w.pooled)
	})
	poolKernel("meanPoolAVX2", func(w window) {
		sum, weight := zeroed(), broadcast(windows.field("weight"))
		w.eachTap("tap", "image", func(pixel operand.Mem, _ reg.Register) { asm.VFMADD231PS(pixel, weight, sum) })
		asm.VDIVPS(broadcast(windows.field("divisor")), sum, sum)
		asm.VMOVUPS(sum, w.pooled)
	})
	poolKernel("maxPoolGradientAVX2", func(w window) {
		best, argmax := loaded(at(w.in("image"))), zeroed()
		w.eachTap("search", "image", func(pixel operand.Mem, tap reg.Register) {
			value := loaded(pixel)
			wins := compare(value, greaterSignaling, best)
			asm.VORPS(compare(value, unordered, value), wins, wins)
			asm.VBLENDVPS(wins, value, best, best)
			asm.VBLENDVPS(wins, w.offsetOf(tap), argmax, argmax)
		})
		gradient, blocked := loaded(w.pooled), compare(best, lessOrEqualSignaling, broadcast(windows.field("floor")))
		asm.VANDNPS(gradient, blocked, gradient)
		w.eachTap("send", "sums", func(pixel operand.Mem, tap reg.Register) {
			share := w.offsetOf(tap)
			asm.VPCMPEQD(argmax, share, share)
			asm.VANDPS(gradient, share, share)
			addTo(pixel, share)
		})
	})
	poolKernel("meanPoolGradientAVX2", func(w window) {
		share := times(loaded(w.pooled), broadcast(windows.field("weight")))
		asm.VDIVPS(broadcast(windows.field("divisor")), share, share)
		w.eachTap("send", "sums", func(pixel operand.Mem, _ reg.Register) { addTo(pixel, share) })
	})
}

// window is one vector of channels of one window.
type window struct {
	pooled                operand.Mem
	taps, corner, channel reg.Register
}

func poolKernel(name string, body func(window)) {
	kernel(name, windows)
	pooled, taps, corner := windows.load("pooled"), windows.load("taps"), copyOf(operand.U32(0))
	upTo("window", windows.field("count"), 1, func(reg.Register) {
		upTo("vector", windows.field("width"), lanes, func(channel reg.Register) {
			body(window{element(pooled, channel), taps, corner, channel})
		})
		asm.ADDQ(windows.bytes("channels"), pooled)
		asm.ADDQ(windows.field("step"), corner)
	})
	leave()
}

// in returns the address of the window's corner in the named slice.
func (w window) in(slice string) reg.Register {
	address := windows.load(slice)
	asm.LEAQ(element(address, w.corner), address)
	asm.LEAQ(element(address, w.channel), address)
	return address
}

func (w window) eachTap(label, slice string, body func(pixel operand.Mem, tap reg.Register)) {
	corner := w.in(slice)
	upTo(label, windows.length("taps"), 1, func(tap reg.Register) {
		offset := asm.GP64()
		asm.MOVLQSX(element(w.taps, tap), offset)
		body(element(corner, offset), tap)
	})
}

// offsetOf returns the tap's offset in every lane.
func (w window) offsetOf(tap reg.Register) reg.Register { return broadcast(element(w.taps, tap)) }

func addTo(pixel operand.Mem, value reg.Register) { asm.VMOVUPS(plus(value, pixel), pixel) }
