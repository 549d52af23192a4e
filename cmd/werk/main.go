// Command werk runs the agents of a project folder.
package main

import (
	"context"
	"os"

	"github.com/werk/werk/internal/cli"
)

func main() { os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
