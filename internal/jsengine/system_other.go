//go:build !(linux && (amd64 || arm64))

package jsengine

import "os"

func executable() (string, error) { return os.Executable() }

// confine does nothing here. The engine has a process of its own, with the rights of its parent.
func confine() error { return nil }
