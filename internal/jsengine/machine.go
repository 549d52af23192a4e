package jsengine

import (
	_ "embed"
	"errors"
	"strings"
	"unsafe"

	"modernc.org/libc"
	quickjs "modernc.org/libquickjs"
)

var (
	//go:embed prelude/values.js
	valuesSource string
	//go:embed prelude/clock.js
	clockSource string
	//go:embed prelude/output.js
	outputSource string
	//go:embed prelude/calls.js
	callsSource string
)

var errOutOfMemory = errors.New("out of memory")

// A machine is QuickJS with the prelude loaded. It uses the C interface, since
// only that reports a rejection which nobody handles. It lasts as long as its
// process, so it frees only what each step allocates.
type machine struct {
	tls              *libc.TLS
	runtime, context uintptr
	host             quickjs.TJSValue // the prelude's object of that name
	names            map[string]uintptr
	rejections       uint32 // the length of the host's list, which it empties at each step
}

// running is the machine of this process, for the callback from C.
var running *machine

func newMachine() (*machine, error) {
	m := &machine{tls: libc.NewTLS(), names: map[string]uintptr{}}
	m.runtime = quickjs.XJS_NewRuntime(m.tls)
	quickjs.XJS_SetMemoryLimit(m.tls, m.runtime, MaxMemory)
	m.context = quickjs.XJS_NewContext(m.tls, m.runtime)
	running = m
	tracker := trackRejection
	// Translated C takes a Go function value, as a number, for a function pointer.
	quickjs.XJS_SetHostPromiseRejectionTracker(m.tls, m.runtime, *(*uintptr)(unsafe.Pointer(&tracker)), 0)

	source := `(() => {"use strict";` + valuesSource + clockSource + outputSource + callsSource + "return host})()"
	m.host = quickjs.XJS_Eval(m.tls, m.context, m.name(source), libc.Tsize_t(len(source)), m.name("werk"), 0)
	return m, m.exception()
}

// step gives the program a message, runs it as far as it goes, and returns its next step.
func (m *machine) step(message []byte) (string, error) {
	m.rejections = 0
	text, err := libc.CString(string(message))
	if err != nil {
		return "", errOutOfMemory
	}
	m.set("message", quickjs.XJS_NewStringLen(m.tls, m.context, text, libc.Tsize_t(len(message))))
	libc.Xfree(m.tls, text)
	m.set("hasLongNumbers", quickjs.XNewInt32(m.tls, m.context, libc.Bool32(hasLongNumbers(message))))
	if _, err := m.invoke("receive"); err != nil {
		return "", err
	}
	jobContext := m.tls.Alloc(8)
	defer m.tls.Free(8)
	for quickjs.XJS_ExecutePendingJob(m.tls, m.runtime, jobContext) > 0 {
	}
	return m.invoke("step")
}

// hasLongNumbers reports whether JSON may hold a number that a float64 would
// change. Parsing exactly is several times slower, and seldom needed.
func hasLongNumbers(text []byte) bool {
	const safeDigits = 15
	run := 0
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9' || c == '.':
			run++
		case run > 0 && (c == 'e' || c == 'E'), run > safeDigits:
			if strings.ContainsRune(":,[-", rune(text[max(i-run-1, 0)])) { // Otherwise it is part of some text.
				return true
			}
			run = 0
		default:
			run = 0
		}
	}
	return false
}

// invoke calls a method of the host object, and returns its value as text.
func (m *machine) invoke(method string) (string, error) {
	if err := m.exception(); err != nil {
		return "", err
	}
	function := quickjs.XJS_GetPropertyStr(m.tls, m.context, m.host, m.name(method))
	defer quickjs.XFreeValue(m.tls, m.context, function)
	value := quickjs.XJS_Call(m.tls, m.context, function, m.host, 0, 0)
	if err := m.exception(); err != nil {
		return "", err
	}
	return m.takeText(value), m.exception()
}

// exception returns what the prelude has thrown. The program's own errors do not come this far.
func (m *machine) exception() error {
	if quickjs.XJS_HasException(m.tls, m.context) == 0 {
		return nil
	}
	quickjs.XJS_SetMemoryLimit(m.tls, m.runtime, 2*MaxMemory)
	text := m.takeText(quickjs.XJS_GetException(m.tls, m.context))
	// Where no memory is left for the error either, QuickJS throws null.
	if text == "InternalError: out of memory" || text == "null" {
		return errOutOfMemory
	}
	return errors.New(text)
}

// takeText converts a value and frees it.
func (m *machine) takeText(value quickjs.TJSValue) string {
	defer quickjs.XFreeValue(m.tls, m.context, value)
	text := quickjs.XToCString(m.tls, m.context, value)
	defer quickjs.XJS_FreeCString(m.tls, m.context, text)
	return libc.GoString(text)
}

func (m *machine) set(field string, value quickjs.TJSValue) {
	quickjs.XJS_SetPropertyStr(m.tls, m.context, m.host, m.name(field), value)
}

// name returns a constant as a C string.
func (m *machine) name(text string) uintptr {
	if m.names[text] == 0 {
		m.names[text], _ = libc.CString(text) // Without memory for this, nothing else works either.
	}
	return m.names[text]
}

// trackRejection tells the prelude of a promise that was rejected with no handler, or has got one since.
func trackRejection(tls *libc.TLS, context uintptr, promise, reason quickjs.TJSValue, handled int32, _ uintptr) {
	m := running
	list := quickjs.XJS_GetPropertyStr(tls, context, m.host, m.name("rejections"))
	defer quickjs.XFreeValue(tls, context, list)
	for _, value := range []quickjs.TJSValue{promise, reason, quickjs.XNewInt32(tls, context, handled)} {
		quickjs.XJS_SetPropertyUint32(tls, context, list, m.rejections, quickjs.XDupValue(tls, context, value))
		m.rejections++
	}
}
