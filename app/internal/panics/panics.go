// Package panics turns a panic in one part of the window into a report, so that
// the rest of the window, and the documents in it, live on.
package panics

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
)

// Panic is a panic that was caught.
type Panic struct{ Cause, Stack string }

// Report receives what Guard catches, on the UI thread. While it is nil, Guard catches nothing.
var Report func(*Panic)

// OnUIThread takes a panic from another goroutine to Report. The window sets it to fyne.Do.
var OnUIThread = func(do func()) { do() }

// Attempt makes an error of a panic, for work that has its own way to fail.
func Attempt(do func() error) (err error) {
	if caught := Catch(func() { err = do() }); caught != nil {
		return errors.New("a fault in Gradwire: " + caught.Cause)
	}
	return err
}

// Catch calls do, and returns its panic or nil.
func Catch(do func()) (caught *Panic) {
	defer func() {
		if cause := recover(); cause != nil {
			caught = &Panic{fmt.Sprint(cause), string(debug.Stack())}
		}
	}()
	do()
	return nil
}

// Guard calls do on the UI thread, and reports its panic.
func Guard(do func()) {
	if Report == nil {
		do()
	} else if caught := Catch(do); caught != nil {
		Report(caught)
	}
}

// GuardAside is Guard for any other goroutine.
func GuardAside(do func()) {
	if caught := Catch(do); caught != nil {
		OnUIThread(caught.Raise)
	}
}

// Raise reports, on the UI thread, a panic that was caught elsewhere.
func (p *Panic) Raise() {
	if Report == nil {
		panic(p.Cause + "\n" + p.Stack)
	}
	Report(p)
}

// GuardCallbacks puts a Guard round each exported function field that is set in
// the struct at widget. A callback that panics returns zero values.
func GuardCallbacks[Widget any](widget *Widget) {
	fields := reflect.ValueOf(widget).Elem()
	for i := range fields.NumField() {
		field := fields.Field(i)
		if field.Kind() != reflect.Func || !field.CanSet() || field.IsNil() {
			continue
		}
		kind, call := field.Type(), reflect.ValueOf(field.Interface()).Call
		if kind.IsVariadic() {
			call = reflect.ValueOf(field.Interface()).CallSlice
		}
		field.Set(reflect.MakeFunc(kind, func(arguments []reflect.Value) (results []reflect.Value) {
			Guard(func() { results = call(arguments) })
			for len(results) < kind.NumOut() {
				results = append(results, reflect.Zero(kind.Out(len(results))))
			}
			return results
		}))
	}
}
