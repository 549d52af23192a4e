//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"context"
	"fmt"
	"runtime"
)

// Run reports that this system has no sandbox.
func Run(context.Context, Job) (Result, error) {
	return Result{}, fmt.Errorf("%w on %s/%s: running code needs Linux on amd64 or arm64; "+
		"use such a machine or a container",
		ErrUnavailable, runtime.GOOS, runtime.GOARCH)
}
