package yamldoc

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Error is one mistake in a file.
type Error struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// Errorf returns a mistake at this place.
func (n Node) Errorf(format string, args ...any) error {
	return &Error{n.file, n.line, fmt.Sprintf(format, args...)}
}

type pathError struct {
	path []any
	err  error
}

func (e *pathError) Unwrap() error { return e.err }

func (e *pathError) Error() string {
	steps := make([]string, len(e.path))
	for i, step := range e.path {
		steps[i] = fmt.Sprint(step)
	}
	return strings.Join(steps, ".") + ": " + e.err.Error()
}

// Under marks each error joined in err as belonging to a path of keys and list
// positions. Code that checks a decoded struct uses it, knowing no file; Locate
// then finds the line. Under(nil) is nil.
func Under(err error, path ...any) error {
	var out []error
	for _, one := range Split(err) {
		switch one := one.(type) { //nolint:errorlint // only the outermost error carries the place
		case *Error:
			out = append(out, one)
		case *pathError:
			out = append(out, &pathError{slices.Concat(path, one.path), one.err})
		default:
			out = append(out, &pathError{path, one})
		}
	}
	return errors.Join(out...)
}

// Locate gives each error joined in err a file and a line: that of its path
// below n if it was marked by Under, and otherwise that of n.
func (n Node) Locate(err error) error {
	var out []error
	for _, one := range Split(err) {
		switch one := one.(type) { //nolint:errorlint // only the outermost error carries the place
		case *Error:
			out = append(out, one)
		case *pathError:
			out = append(out, n.At(one.path...).Errorf("%v", one))
		default:
			out = append(out, n.Errorf("%v", one))
		}
	}
	return errors.Join(out...)
}

// Split undoes errors.Join, at every depth.
func Split(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		if err == nil {
			return nil
		}
		return []error{err}
	}
	var out []error
	for _, inner := range joined.Unwrap() {
		out = append(out, Split(inner)...)
	}
	return out
}

// Merge joins the mistakes of two checks, less those of the later one on a line
// that the earlier found fault with: they would only follow from that fault.
func Merge(earlier, later error) error {
	faulty := map[Error]bool{}
	for _, mistake := range Split(earlier) {
		faulty[PlaceOf(mistake)] = true
	}
	return errors.Join(append(Split(earlier), slices.DeleteFunc(Split(later), func(mistake error) bool {
		return PlaceOf(mistake).File != "" && faulty[PlaceOf(mistake)]
	})...)...)
}

// PlaceOf returns the file and line of a mistake, which are zero if it has none.
func PlaceOf(err error) Error {
	if mistake, ok := errors.AsType[*Error](err); ok {
		return Error{File: mistake.File, Line: mistake.Line}
	}
	return Error{}
}
