// Command werk runs the agents of a project folder.
package main

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/werk/werk/internal/cli"
)

func main() {
	// Most commands end within a second, and would spend a quarter of it collecting a small heap.
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(400)
		time.AfterFunc(time.Second, func() { debug.SetGCPercent(usual) })
	}
	os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
