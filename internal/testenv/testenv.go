// Package testenv starts real programs for tests, on loopback, and stops them
// when the test ends. A test whose program is missing is skipped, or fails
// when WERK_TEST_REQUIRE=1.
package testenv

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Need returns the path of a program on PATH or in one of dirs, which may be
// glob patterns. Without the program it skips the test, saying what to install.
func Need(t testing.TB, program, install string, dirs ...string) string {
	t.Helper()
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	for _, dir := range dirs {
		if found, _ := filepath.Glob(filepath.Join(dir, program)); len(found) > 0 {
			return found[len(found)-1]
		}
	}
	if os.Getenv("WERK_TEST_REQUIRE") == "1" {
		t.Fatalf("%s is not installed: %s", program, install)
	}
	t.Skipf("%s is not installed: %s", program, install)
	return ""
}

// Data returns the path of a data set under WERK_TEST_DATA. The sets are not
// part of the repository, so a missing one always skips the test.
func Data(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("WERK_TEST_DATA")
	path := filepath.Join(root, name)
	if _, err := os.Stat(path); root == "" || err != nil {
		t.Skipf("set WERK_TEST_DATA to a folder that holds %s", name)
	}
	return path
}

// FreePort returns a loopback port on which nothing listens. It lies below those that the
// system hands out, so that no connection takes it before a server has started on it.
func FreePort(t testing.TB) int {
	t.Helper()
	const first, firstHandedOut, tries = 10_000, 32_768, 100
	for range tries {
		port := first + rand.IntN(firstHandedOut-first)
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no loopback port is free")
	return 0
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
