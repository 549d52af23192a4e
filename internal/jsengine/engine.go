// Package jsengine runs JavaScript that nobody has reviewed, a step at a time.
// A program computes until it needs the results of its calls, and goes on when it
// is given them. With the same results it takes the same steps again.
//
// The engine is QuickJS, translated from C, so a bug in it can reach all the memory
// of its process. Each program therefore gets a process of its own: this executable,
// started again with no environment, which this package's init takes over.
package jsengine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// The limits of a program.
const (
	// DefaultTime is how long it may compute. Waiting for calls does not count.
	DefaultTime = 30 * time.Second
	MaxMemory   = 256 << 20
	// MaxStepBytes bounds the JSON of the calls that it makes at once, or of its value.
	MaxStepBytes = 64 << 20
)

// ErrLimit is in the error of a program that was stopped at a limit.
var ErrLimit = errors.New("the program was stopped")

// A Program is the body of an async function, and all that it can know.
type Program struct {
	Code    string
	Globals json.RawMessage // an object whose fields become variables
	Now     time.Time       // the clock, which stands still, and the time zone
	Seed    string          // for Math.random
	Time    time.Duration   // zero means DefaultTime
}

// A Step is the calls that a program waits for, or else its end.
type Step struct {
	Calls []Call `json:"calls"`
	End   *End   `json:"end"`
}

// Kind says which function made a call.
type Kind string

// The kinds of call.
const (
	KindTool   Kind = "tool"   // tools.Name(Input)
	KindSave   Kind = "save"   // save(Name, Input)
	KindResult Kind = "result" // result(Name)
)

// A Call is something that a program asks of its host.
type Call struct {
	Kind  Kind            `json:"kind"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
	Line  int             `json:"line"`
	// Guessed says that the call may depend on a result that was Pending.
	Guessed bool `json:"guessed"`
}

// A Result answers a call with a Value, or with an error if Status is set.
type Result struct {
	Value   json.RawMessage `json:"value,omitempty"`
	Status  string          `json:"status,omitempty"`
	Message string          `json:"message,omitempty"`
	// Pending lets the program go on as if the call had succeeded, to see what it
	// would call next. The engine is then good for nothing else.
	Pending bool `json:"pending,omitempty"`
}

// An End is how a program ended.
type End struct {
	Value   json.RawMessage `json:"value"`
	Failure *Failure        `json:"failure"`
	Log     string          `json:"log"`
	Charts  []Chart         `json:"charts"`
}

// A Failure is an error that a program did not catch.
type Failure struct {
	Message string `json:"message"`
	Line    int    `json:"line"` // zero if it is not known
}

func (f *Failure) Error() string {
	if f.Line == 0 {
		return f.Message
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Message)
}

// A Chart has, in each series, one value or null for each label.
type Chart struct {
	Type   string   `json:"type"` // bar or line
	Title  string   `json:"title,omitempty"`
	X      string   `json:"x"` // what the labels are
	Labels []string `json:"labels"`
	Series []struct {
		Name   string     `json:"name"`
		Values []*float64 `json:"values"`
	} `json:"series"`
}

// An Engine runs one program. It is not safe for concurrent use.
type Engine struct {
	process     *process
	limit, used time.Duration
}

type start struct {
	Code      string          `json:"code"`
	Globals   json.RawMessage `json:"globals,omitempty"`
	Now       int64           `json:"now"`
	Offsets   [][2]int64      `json:"offsets"`
	Seed      [4]int32        `json:"seed"`
	OnlyParse bool            `json:"only_parse,omitempty"`
}

type message struct {
	Start   *start   `json:"start,omitempty"`
	Results []Result `json:"results,omitempty"`
}

// Start runs a program to its first step. Unless it fails, close the engine after use.
func Start(ctx context.Context, program Program) (*Engine, Step, error) {
	first := &start{
		Code: program.Code, Globals: program.Globals,
		Now: program.Now.UnixMilli(), Offsets: offsets(program.Now.Location()),
	}
	seed := sha256.Sum256([]byte(program.Seed))
	_, _ = binary.Decode(seed[:], binary.BigEndian, &first.Seed) // The digest is longer than the seed.
	return begin(ctx, first, program.Time)
}

// Check returns the syntax error in code, as a [*Failure], without running it.
func Check(ctx context.Context, code string) error {
	engine, step, err := begin(ctx, &start{Code: code, OnlyParse: true}, 0)
	if err != nil {
		return err
	}
	engine.Close()
	if step.End != nil && step.End.Failure != nil {
		return step.End.Failure
	}
	return nil
}

func begin(ctx context.Context, first *start, limit time.Duration) (*Engine, Step, error) {
	process, err := takeProcess()
	if err != nil {
		return nil, Step{}, err
	}
	engine := &Engine{process: process, limit: limit}
	if limit == 0 {
		engine.limit = DefaultTime
	}
	step, err := engine.exchange(ctx, message{Start: first})
	if err != nil {
		engine.Close()
		return nil, Step{}, err
	}
	return engine, step, nil
}

// Resume gives the program a result for each call of its last step, in their
// order, and runs it to its next step. After an error the engine can only be closed.
func (e *Engine) Resume(ctx context.Context, results []Result) (Step, error) {
	return e.exchange(ctx, message{Results: results})
}

// Close ends the engine's process.
func (e *Engine) Close() { e.process.close() }

func (e *Engine) exchange(ctx context.Context, next message) (Step, error) {
	began := time.Now()
	timer := time.AfterFunc(e.limit-e.used, e.process.kill)
	spare := context.AfterFunc(ctx, e.process.kill)
	reply, err := e.process.exchange(next)
	e.used += time.Since(began)
	inTime := timer.Stop()
	switch {
	case !spare():
		return Step{}, context.Cause(ctx)
	case !inTime:
		return Step{}, fmt.Errorf("%w: it computed for more than %s", ErrLimit, e.limit)
	case err != nil:
		return Step{}, err
	}
	var step Step
	if err := json.Unmarshal(reply, &step); err != nil {
		return Step{}, fmt.Errorf("the program's engine gave no valid answer: %w", err)
	}
	if (step.End == nil) == (len(step.Calls) == 0) {
		return Step{}, errors.New("the program's engine gave neither calls nor an end")
	}
	return step, nil
}

// offsets lists when each of a zone's offsets from UTC begins, in milliseconds,
// so that the engine needs no zone files.
func offsets(zone *time.Location) [][2]int64 {
	const firstYear, lastYear = 1900, 2100
	var list [][2]int64
	for moment := time.Date(firstYear, 1, 1, 0, 0, 0, 0, zone); moment.Year() < lastYear; {
		_, seconds := moment.Zone()
		offset := int64(seconds) * 1000
		if len(list) == 0 || list[len(list)-1][1] != offset {
			list = append(list, [2]int64{moment.UnixMilli(), offset})
		}
		_, end := moment.ZoneBounds()
		switch {
		case end.IsZero():
			return list
		case end.After(moment):
			moment = end
		default: // Where a zone follows a rule, Go ends the period a day early in a leap year.
			moment = moment.Add(24 * time.Hour)
		}
	}
	return list
}
