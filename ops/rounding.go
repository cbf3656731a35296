package ops

func init() {
	register(familyMaths,
		unary("round", Numbers, "Rounds to the nearest whole number, and a half to the even one.", "rint"),
		remainder("mod", "What is left of a ÷ b, with the sign of b, as in Python.", func(a, b int) int {
			if left := a % b; left != 0 && left < 0 != (b < 0) {
				return left + b
			}
			return a % b
		}, "remainder", "%"),
		remainder("fmod", "What is left of a ÷ b, with the sign of a, as in C.", func(a, b int) int { return a % b }),
	)
}

func remainder(name, help string, op func(a, b int) int, aliases ...string) Def {
	return binary(name, Numbers, help+" For integers, a b of zero is an error.", aliases...).dividing(op)
}

// Round rounds v to the nearest whole number, and a half to the even one.
func (v Value) Round() Value { return v.Op("round", nil) }

// Mod gives what is left of v ÷ b, with the sign of b.
func (v Value) Mod(b Value) Value { return v.Op("mod", nil, b) }

// Fmod gives what is left of v ÷ b, with the sign of v.
func (v Value) Fmod(b Value) Value { return v.Op("fmod", nil, b) }
