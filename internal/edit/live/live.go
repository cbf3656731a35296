// Package live keeps the value of every node up to date while a graph is edited.
//
// Results are filed under the nodes of the checked graph. Checked.Recheck keeps
// the node of whatever an edit did not reach, so what has no result yet is
// exactly what lies downstream of the edit, and no result is ever out of date.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Options says how to compute. Each zero has a default.
type Options struct {
	Device exec.Device
	// Memory is how many bytes of values are kept: 256 MiB. Previews outlast the values that must go.
	Memory int64
	// Patience is how long one update may take before live values turn off: 1 s.
	Patience time.Duration
}

// Values holds the results for the latest check. It is safe for concurrent use, and only Wait blocks.
type Values struct {
	options Options

	mutex   sync.Mutex
	checked *model.Checked
	results map[*ops.Node]*result
	// held is the bytes in results, and clock counts the uses of them.
	held, clock int64
	status      Status
	cancel      context.CancelFunc
	// ended is closed when the latest update has stopped, which is after all before it.
	ended chan struct{}
}

// Status is what to show of live values as a whole.
type Status struct {
	// Off says why nothing is being computed, or is empty.
	Off string
	// Computed counts the top-level nodes that the last update ran.
	Computed int
}

// result is what is known of one node.
type result struct {
	// outputs has nil for a value that is not held.
	outputs []*tensor.Tensor
	preview []float64
	err     error
	// bytes leaves out data that the document holds anyway.
	bytes, used int64
}

// New returns values that are on, and wait for an Update.
func New(options Options) *Values {
	options.Memory, options.Patience = cmp.Or(options.Memory, 256<<20), cmp.Or(options.Patience, time.Second)
	if options.Device == nil {
		options.Device = engine.Default()
	}
	v := &Values{options: options, results: map[*ops.Node]*result{}, cancel: func() {}, ended: make(chan struct{})}
	close(v.ended)
	return v
}

// Update starts on a newer check, and cancels the work on an older one.
func (v *Values) Update(checked *model.Checked) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.checked = checked
	v.start()
}

// TurnOn ends being off, for whatever reason, and tries the latest check again.
func (v *Values) TurnOn() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.status.Off = ""
	v.start()
}

// TurnOff stops computing and frees the values. reason, which must not be empty, is for Status.
func (v *Values) TurnOff(reason string) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.stop(reason)
}

// Wait returns once the latest update has ended.
func (v *Values) Wait() {
	v.mutex.Lock()
	ended := v.ended
	v.mutex.Unlock()
	<-ended
}

func (v *Values) stop(reason string) {
	v.cancel()
	v.status, v.results, v.held = Status{Off: reason}, map[*ops.Node]*result{}, 0
}

func (v *Values) start() {
	if v.cancel(); v.checked == nil || v.status.Off != "" {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	u, earlier, ended := &update{Values: v, checked: v.checked, current: ctx}, v.ended, make(chan struct{})
	v.cancel, v.ended = cancel, ended
	go func() {
		defer close(ended)
		if <-earlier; ctx.Err() == nil {
			u.finish(u.run())
		}
	}()
}

// finish records how an update ended, if it was still the latest.
func (u *update) finish(err error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	switch {
	case u.current.Err() != nil:
	case errors.Is(err, context.DeadlineExceeded):
		u.stop(fmt.Sprintf("the graph takes more than %s to run", humanize.Duration(u.options.Patience)))
	case err != nil:
		u.stop(err.Error())
	default:
		u.status = Status{Computed: u.computed}
	}
}

// Status returns the state of the latest update.
func (v *Values) Status() Status {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return v.status
}

// Preview returns a few evenly spaced elements of a node's first output, or nil. In a body, they are from the last pass.
func (v *Values) Preview(e *model.Entry) []float64 {
	r, _ := v.lookUp(e.Op)
	return r.preview
}

// The reasons why a sound node has no value.
var (
	ErrPending = errors.New("its value has not been computed yet")
	ErrNotKept = errors.New("its value is not kept: run the graph to see it")
)

// Value returns an output of a node, which the caller must not change, or why there is none.
func (v *Values) Value(e *model.Entry, output int) (*tensor.Tensor, error) {
	r, found := v.lookUp(e.Op)
	switch {
	case !found:
		return nil, cmp.Or(e.Err(), ErrPending)
	case r.err != nil:
		return nil, r.err
	case output < 0 || output >= len(r.outputs) || r.outputs[output] == nil:
		return nil, ErrNotKept
	}
	return r.outputs[output], nil
}

func (v *Values) lookUp(n *ops.Node) (result, bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	r := v.results[n]
	if r == nil {
		return result{}, false
	}
	v.clock++
	r.used = v.clock
	return *r, true
}

// file keeps a result, and drops the values that were used longest ago if there is no room.
func (u *update) file(n *ops.Node, r result) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.status.Off != "" {
		return
	}
	if old := u.results[n]; old != nil {
		u.held -= old.bytes
	}
	u.clock++
	r.used = u.clock
	if u.results[n], u.held = &r, u.held+r.bytes; u.held <= u.options.Memory {
		return
	}
	var holders []*result
	for _, r := range u.results {
		if r.bytes > 0 {
			holders = append(holders, r)
		}
	}
	slices.SortFunc(holders, func(a, b *result) int { return cmp.Compare(a.used, b.used) })
	// A quarter is freed, so that this is not done for every node.
	for ; u.held > u.options.Memory/4*3 && len(holders) > 1 || u.held > u.options.Memory; holders = holders[1:] {
		u.held -= holders[0].bytes
		holders[0].outputs, holders[0].bytes = nil, 0
	}
}

// forgetOthers drops the results of nodes that the check no longer has.
func (u *update) forgetOthers() {
	u.checked.EntryOf(nil) // builds its table outside the lock
	u.mutex.Lock()
	defer u.mutex.Unlock()
	for n, r := range u.results {
		if u.checked.EntryOf(n) == nil {
			u.held -= r.bytes
			delete(u.results, n)
		}
	}
}
