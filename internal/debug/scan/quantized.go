package scan

import (
	"cmp"
	"fmt"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Scale is a quantisation with the values of its scale and its zero point.
type Scale struct {
	quantization *model.Quantization
	scale, zero  *tensor.Tensor
}

// ReadScale gets those values from read.
func ReadScale(q *model.Quantization, read func(ops.Value) (*tensor.Tensor, error)) (s Scale, err error) {
	s.quantization = q
	if s.scale, err = read(q.Scale); err == nil && q.ZeroPoint.Wired() {
		s.zero, err = read(q.ZeroPoint)
	}
	return s, err
}

// Apply returns the numbers that x stands for.
func (s Scale) Apply(x *tensor.Tensor) (*tensor.Tensor, error) {
	if err := memory.Check(int64(x.Len()) * int64(tensor.Float64.Size())); err != nil {
		return nil, fmt.Errorf("a copy as numbers %w", err)
	}
	numbers, err := s.quantization.Dequantize(x, s.scale, s.zero)
	return numbers, cmp.Or(x.Verify(), err)
}

// String words it as "scale 0.0235, zero point -128", or "8 scales along axis 0".
func (s Scale) String() string {
	text := fmt.Sprintf("%s along axis %d", humanize.Count(s.scale.Len(), "scale"), s.quantization.Axis)
	if s.scale.Len() == 1 {
		text = "scale " + humanize.Number(s.scale.Float(0))
	}
	if s.zero != nil && s.zero.Len() == 1 {
		text += ", zero point " + s.zero.Text(0)
	}
	return text
}
