package exec

import (
	"hash/fnv"
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// instruction is a step, or a joint of a loop or case, in the flat list that
// a machine runs. With no recursion, a machine's whole state is a position,
// its slots and its pass numbers.
type instruction struct {
	step
	shortcuts
	does action
	// begins marks the first instruction of a user's node: where stepping stops.
	begins bool
	// block is the body that a doTest, doRepeat or doJoin belongs to.
	block *block
	// jump is the position after the loop or case, or for doRepeat the start of the body.
	jump     int
	branches []int
	// stream is the part of a random op's key that the node itself gives.
	stream uint64
	// limit is a loop's maxIterations.
	limit int64
}

func (p *Plan) emit(steps []*step) {
	var previous *ops.Node
	for _, s := range steps {
		first := p.add(s, s.action, nil)
		first.begins, previous = s.source != previous || s.recipe != nil, s.source
		switch {
		case s.action == doLoop:
			p.emitLoop(s)
		case s.action == doCase:
			p.emitCase(first)
		case s.call.Def.Random:
			hash := fnv.New64a()
			_, _ = hash.Write([]byte(s.call.Text("stream"))) // a hash never fails
			first.stream = mix(hash.Sum64(), uint64(s.call.Int("seed")))
		}
	}
}

func (p *Plan) add(s *step, does action, b *block) *instruction {
	in := &instruction{step: *s, does: does, block: b}
	p.code = append(p.code, in)
	return in
}

func (p *Plan) emitLoop(s *step) {
	body, start := s.blocks[0], len(p.code)
	p.emit(body.head)
	test := p.add(s, doTest, body)
	p.emit(body.steps)
	p.add(s, doRepeat, body).jump = start
	test.jump, test.limit = len(p.code), int64(s.call.Int("maxIterations"))
}

// misfit stands for the position of a lazy case's branch that cannot run.
const misfit = -1

func (p *Plan) emitCase(choose *instruction) {
	leaving := []*instruction{choose}
	for _, branch := range choose.blocks {
		if !slices.EqualFunc(typesOf(branch.results), typesOf(choose.out), ops.Type.Fits) {
			choose.branches = append(choose.branches, misfit)
			continue
		}
		choose.branches = append(choose.branches, len(p.code))
		p.emit(branch.steps)
		leaving = append(leaving, p.add(&choose.step, doJoin, branch))
	}
	for _, in := range leaving {
		in.jump = len(p.code)
	}
}

// mix folds word into a key, so that keys which differ at all look unrelated.
func mix(key, word uint64) uint64 {
	for _, part := range [...]uint64{0x9e3779b97f4a7c15, word} {
		key += part
		key = (key ^ key>>30) * 0xbf58476d1ce4e5b9
		key = (key ^ key>>27) * 0x94d049bb133111eb
		key ^= key >> 31
	}
	return key
}
