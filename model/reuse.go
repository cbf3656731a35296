package model

// reuse settles a top-level entry from the previous check, and reports whether it could.
func (c *checker) reuse(e *Entry) bool {
	if c.previous == nil || e.Scope != c.Top {
		return false
	}
	reused := e.kept && e.Cause == nil && c.reuseKept(e, c.previous.Top.at(e.slot))
	c.steady = c.steady && reused
	return reused
}

func (c *checker) reuseKept(e, old *Entry) bool {
	if e.feedable && len(e.standIns) > 0 {
		c.accept(e, old.Op) // it reads none of its inputs
		return true
	}
	if !old.sound {
		return false
	}
	var above *Problem
	if !c.steady || old.Op == nil {
		for _, needed := range e.needs {
			switch source, was := e.Scope.at(needed), old.Scope.at(needed); {
			case source == nil || was == nil || source.Op != nil && source.Op != was.Op:
				return false
			case source.Op == nil && above == nil:
				above = source.Cause
			}
		}
	}
	switch {
	case above != nil && len(e.Bodies) == 0:
		e.Cause, e.sound = above, true
	case above == nil && old.Op != nil && sameInside(e, old):
		c.adopt(e, old)
	default:
		return false
	}
	return true
}

// sameInside reports whether everything in the bodies of old was valid, and e's are fed the same.
func sameInside(e, old *Entry) bool {
	for i, body := range e.Bodies {
		for k, inner := range body.Entries {
			was := old.Bodies[i].Entries[k]
			if inner.Cause != nil || was.Op == nil || was.def == nil || inner.given != was.given || !sameInside(inner, was) {
				return false
			}
		}
	}
	return true
}

func (c *checker) adopt(e, old *Entry) {
	e.sound = true
	c.accept(e, old.Op)
	for i, body := range e.Bodies {
		for k, inner := range body.Entries {
			was := old.Bodies[i].Entries[k]
			inner.data = was.data
			c.adopt(inner, was)
		}
	}
}
