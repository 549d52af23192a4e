//go:build ignore

// This program writes the office example, with its database, into the folder that it is given.
package main

import (
	"log"
	"os"

	"github.com/werk/werk/examples/office"
)

func main() {
	if err := office.Create(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
