package values

import (
	"context"
	"errors"

	"github.com/gradwire/gradwire/app/internal/inspect"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// quantized is what the panel knows of how the value on show is quantised.
type quantized struct {
	// asNumbers is the user's choice, which lasts from one value to the next.
	asNumbers bool
	// how is that of the value, or nil. Finding it takes a search of the graph.
	value ops.Value
	how   *model.Quantization
	// source is the value whose numbers were last asked for, and numbers the answer.
	source  api.Inspector
	numbers *fetchedValue
}

func (p *sidePanel) readAsNumbers(numbers bool) {
	p.quantized.asNumbers = numbers
	p.refresh()
}

// reading returns a value as the user has chosen to read it, and completes the facts. It returns nil while that is on its way.
func (p *sidePanel) reading(target model.Target, data *inspect.Value, facts *inspect.Facts) (*inspect.Value, error) {
	q, checked := &p.quantized, p.doc.Checked()
	if v := target.Entry.Output(target.Output); v != q.value {
		q.value, q.how, q.source, q.numbers = v, checked.Quantization(v), nil, nil
	}
	if q.how == nil {
		return data, nil
	}
	scale, unknown := scan.ReadScale(q.how, func(v ops.Value) (*tensor.Tensor, error) {
		if known, _ := p.knownValue(checked.EntryOf(v.Node()), v.Index()); known != nil {
			return known, nil
		}
		return nil, errors.New("its scale is not known until the graph has run")
	})
	if facts.Scale = "scale from the run"; unknown == nil {
		facts.Scale = scale.String()
	}
	if facts.Dequantized = q.asNumbers; !q.asNumbers {
		q.source, q.numbers = nil, nil
		return data, nil
	}
	facts.Editable, facts.Partner = false, nil
	if source := data.Source(); source != q.source {
		q.source, q.numbers = source, nil
		fetcher := p.value.Fetcher(p.Background)
		p.Background(func() func() {
			var got fetchedValue
			switch from := source.(type) {
			case api.RunValue:
				from.Dequantized = true
				got.data, got.err = fetcher(context.Background(), from)
			case scan.Tensor:
				if got.err = unknown; unknown == nil {
					from.Tensor, got.err = scale.Apply(from.Tensor)
					got.data = inspect.Held(from.Tensor)
				}
			}
			return func() {
				if source == q.source && !p.doc.Closed() {
					q.numbers = &got
					p.refresh()
				}
			}
		})
	}
	if q.numbers == nil || errors.Is(q.numbers.err, api.ErrMovedOn) {
		return nil, nil
	}
	if q.numbers.err != nil {
		q.asNumbers, facts.Dequantized = false, false
		return data, q.numbers.err
	}
	return q.numbers.data, nil
}
