package integrations

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/werk/werk"
)

// ConnectTimeout bounds the making of a connection.
const ConnectTimeout = 10 * time.Second

// ErrBadURL stands in for a parser's own error, which would repeat the password.
var ErrBadURL = errors.New("this is not a valid URL; special characters in a password must be percent-encoded")

// A Connection is where an integration's tools act. It opens when it is first used.
type Connection interface {
	// Check tries the connection, changing nothing, and says what it found.
	Check(ctx context.Context) (string, error)
	Close() error
}

// Use gives the integration its connection.
func (in *Integration) Use(connection Connection) { in.connection = connection }

// FailConnection is Fail for a connection's own fields. Those of an unavailable
// connection are not complete, so nothing in them is a mistake.
func (in *Integration) FailConnection(err error, path ...any) {
	if in.env.Unavailable == nil {
		in.Fail(err, path...)
	}
}

// Check tries the connection, changing nothing, and says what it found.
func (in *Integration) Check(ctx context.Context) (string, error) {
	if in.env.Unavailable != nil {
		return "", in.env.Unavailable(ctx)
	}
	if in.personal != nil {
		return in.personal.Check(ctx)
	}
	if in.connection == nil {
		return "", nil
	}
	return in.connection.Check(ctx)
}

// Close ends the integration's connection.
func (in *Integration) Close() error {
	if in.connection == nil {
		return nil
	}
	return in.connection.Close()
}

// unconnected returns a tool that connects to nothing, and fails with the cause.
// A dry run still shows a write, by its arguments.
func unconnected(tool werk.Tool, cause func(context.Context) error) werk.Tool {
	tool.Run = func(ctx context.Context, _ *werk.Call) (werk.Result, error) {
		return werk.Result{}, werk.NotDone(cause(ctx))
	}
	tool.Describe = func(ctx context.Context, call *werk.Call) (werk.Action, error) {
		if !call.DryRun {
			return werk.Action{}, werk.NotDone(cause(ctx))
		}
		return werk.Action{Title: tool.Name, Body: string(call.Input)}, nil
	}
	return tool
}

// LeftOut is the error for a tool that cannot be offered while its connection is broken.
type LeftOut struct {
	Source, Tool string
	Err          error
}

func (e *LeftOut) Error() string {
	return fmt.Sprintf("integration %s: %s is not available: %v", e.Source, e.Tool, e.Err)
}

func (e *LeftOut) Unwrap() error { return e.Err }
