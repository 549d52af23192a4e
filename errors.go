package werk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"

	"github.com/werk/werk/internal/reason"
)

// Errors of a [Runner] and a [Journal], for errors.Is.
var (
	ErrNotFound  = errors.New("not found")
	ErrForbidden = errors.New("not allowed")
	ErrInvalid   = errors.New("invalid")             // a message, decision or file that cannot be accepted
	ErrConfig    = errors.New("configuration error") // an agent or tool that cannot work
	ErrBusy      = errors.New("the thread has an unfinished run")
	ErrLeased    = errors.New("the run is being advanced elsewhere")
	ErrDecided   = errors.New("the request has already been decided")
)

// Errors that pass only between the loop and a [Journal].
var (
	// ErrUnavailable marks a failure of the database itself. A write may still have been stored.
	ErrUnavailable = errors.New("the database failed")
	ErrLeaseLost   = errors.New("the lease on the run was lost")
	ErrBehind      = errors.New("the thread has newer events")
	ErrClaimed     = errors.New("the key is already claimed")
)

// Unknown marks a write's error to say that the write may have happened. The
// run then waits until a person says whether it did.
func Unknown(err error) error { return withOutcome(err, CallUnknown) }

// NotDone marks a write's error to say that certainly nothing happened, even
// though it is a timeout or a lost connection.
func NotDone(err error) error { return withOutcome(err, CallFailed) }

// Refuse marks an error as a refusal: the tool declined, and did nothing.
func Refuse(err error) error { return withOutcome(err, CallRefused) }

type outcomeError struct {
	error
	status CallStatus
}

func (e *outcomeError) Unwrap() error { return e.error }

// isMarked reports whether an error says itself how its call has ended.
func isMarked(err error) bool {
	_, marked := errors.AsType[*outcomeError](err)
	return marked
}

func withOutcome(err error, status CallStatus) error {
	if err == nil {
		return nil
	}
	return &outcomeError{err, status}
}

func refusef(format string, args ...any) error { return Refuse(fmt.Errorf(format, args...)) }

// refuseAs is refusef with the code of a [Reason].
func refuseAs(code, format string, args ...any) error {
	return reason.With(refusef(format, args...), code)
}

// statusOf says how a call that returned err has ended.
func statusOf(err error, writeStarted bool) CallStatus {
	status := CallFailed
	if marked, ok := errors.AsType[*outcomeError](err); ok {
		status = marked.status
	} else if brokeOff(err) {
		status = CallUnknown
	}
	if status == CallUnknown && !writeStarted {
		return CallFailed
	}
	return status
}

// reasonOf returns the reason that a call's error carries, or else the one that its kind implies.
func reasonOf(err error) *Reason {
	if given := reason.Of(err); given != nil || err == nil {
		return given
	}
	op, isNetwork := errors.AsType[*net.OpError](err)
	_, isName := errors.AsType[*net.DNSError](err)
	switch {
	case isName, isNetwork && op.Op == "dial":
		return reason.New("unreachable")
	case brokeOff(err):
		return reason.New("connection_lost")
	}
	return nil
}

// Explain gives a tool's error a sentence for the user, which the chat shows in
// place of a general one. The model still reads the error's own text.
func Explain(err error, sentence string) error {
	return reason.With(err, "explained", "text", sentence)
}

// brokeOff reports an error after which the other side may have acted.
func brokeOff(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "dial"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return true
	}
	losses := []error{
		context.Canceled, io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe,
		net.ErrClosed, syscall.ECONNRESET, syscall.EPIPE,
	}
	for _, lost := range losses {
		if errors.Is(err, lost) {
			return true
		}
	}
	return false
}

// contain turns a panic in code that is not ours into an error, without the stack.
func contain[T any](fn func() (T, error)) (out T, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Unknown(fmt.Errorf("panic: %v", value))
		}
	}()
	return fn()
}
