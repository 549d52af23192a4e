// Package sandbox runs a program under bubblewrap: with no network, no host
// files but the system's programs, no environment, and limits that hold
// without cgroups.
//
// All that a job can write lies in one memory-backed file system of a fixed
// size. Files enter it before the program starts and leave it after the last
// process has ended, so nothing of a job is ever on the host's disk.
package sandbox

import (
	"errors"
	"io/fs"
	"time"
)

// ErrUnavailable is wrapped by errors that say why nothing can run on this
// machine, and what to do about it.
var ErrUnavailable = errors.New("the sandbox does not work")

// Home is the folder in which a job starts.
const Home = "/sandbox"

// MaxFiles is how many files, folders and links a job may hold, its own included.
const MaxFiles = 20_000

// A Job is one program to run. Paths are absolute, as the program sees them.
type Job struct {
	Command []string
	Stdin   string   // a file to read from; empty means nothing
	Env     []string // NAME=value; nothing is inherited
	// Mounts are shown read-only, beside the system's programs and libraries.
	Mounts []Mount
	// Hide lists host folders that must stay unseen even if they lie in a system folder.
	Hide []string
	// Files are there when the program starts. Those under Home count towards Limits.Disk.
	Files []File
	// Collect names the folders whose content is returned.
	Collect []string
	Limits  Limits
}

// A Mount shows a host file or folder, if it exists, at Path.
type Mount struct{ Host, Path string }

// A File is a regular file, a folder or a symbolic link. A link's Data is its
// target, which is never followed.
type File struct {
	Path    string
	Mode    fs.FileMode
	ModTime time.Time
	Data    []byte
}

// Limits bound a job's whole process tree. All must be set.
type Limits struct {
	Time      time.Duration
	Memory    int64 // bytes
	Disk      int64 // bytes
	Output    int64 // bytes of standard output and standard error together
	Processes int   // threads count too
}

// A Limit names one of the [Limits].
type Limit string

// The limits.
const (
	Time      Limit = "time"
	Memory    Limit = "memory"
	Disk      Limit = "disk"
	Output    Limit = "output"
	Processes Limit = "processes"
)

// A Result is what a job left behind.
type Result struct {
	Stdout, Stderr []byte
	ExitCode       int   // 128 plus the signal, if one ended the program
	Limit          Limit // the one that was reached, if any
	Duration       time.Duration
	// Files holds what is below Job.Collect, parents first. It is empty if the
	// disk limit was reached.
	Files []File
	// Skipped lists paths that are missing from Files: pipes, sockets, names that
	// are not UTF-8 and folders that are nested too deeply.
	Skipped []string
}
