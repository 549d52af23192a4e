package runcode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/sandbox"
	"github.com/werk/werk/internal/yamldoc"
)

// A Language is what code can be written in.
type Language string

// The languages.
const (
	Python Language = "python"
	Node   Language = "node"
	Shell  Language = "shell"
)

// Languages returns them all.
func Languages() []Language { return []Language{Python, Node, Shell} }

// A Policy says what code may do. A zero field means its default.
type Policy struct {
	Languages []Language    // those of the three that are installed
	Timeout   time.Duration // of one call; 30 seconds
	Memory    int64         // bytes, of all of a call's processes together; 512 MiB
	Disk      int64         // bytes, of the working folder, /out and /tmp together; 256 MiB
	Output    int64         // bytes that a call may print; 1 MiB
	Processes int           // threads count too; 64
	// Approval, with Always set, has a person approve the code before it runs.
	Approval werk.Approval

	// Python is the path of an interpreter or of a virtual environment, whose
	// packages the code can import. The default is the system's python3.
	Python string
	// Node is the path of an interpreter. The default is the system's node.
	Node string
	// NodeModules is the path of a node_modules folder that the code can import from.
	NodeModules string
	// Hide lists folders that code must not see although they lie among the
	// system's programs, such as a project under /usr/share.
	Hide []string
	// Unpack, if it is files.Unpack, lets a call ask for files inside attachments.
	Unpack func(ctx context.Context, name string, data []byte, inner string) ([]byte, error)
}

// WithDefaults returns the policy as it applies.
func (p Policy) WithDefaults() Policy {
	if len(p.Languages) == 0 {
		p.Languages = slices.DeleteFunc(Languages(), func(language Language) bool {
			_, err := p.interpreter(language)
			return errors.Is(err, errNotInstalled)
		})
	}
	if len(p.Languages) == 0 { // then a call can say what is missing
		p.Languages = Languages()
	}
	p.Timeout = cmp.Or(p.Timeout, 30*time.Second)
	p.Memory = cmp.Or(p.Memory, 512<<20)
	p.Disk = cmp.Or(p.Disk, 256<<20)
	p.Output = cmp.Or(p.Output, 1<<20)
	p.Processes = cmp.Or(p.Processes, 64)
	return p
}

// Check reports limits under which nothing could run, or which werk cannot hold.
func (p Policy) Check() error {
	p = p.WithDefaults()
	var problems []error
	between := func(name string, value, least, most int64, format func(int64) string) {
		if value < least || value > most {
			err := fmt.Errorf("must be between %s and %s", format(least), format(most))
			problems = append(problems, yamldoc.Under(err, name))
		}
	}
	asDuration := func(n int64) string { return time.Duration(n).String() }
	between("timeout", int64(p.Timeout), int64(time.Millisecond), int64(24*time.Hour), asDuration)
	between("memory", p.Memory, 16<<20, 1<<40, sandbox.FormatSize)
	between("disk", p.Disk, 1<<20, 4<<30, sandbox.FormatSize)
	between("output", p.Output, 1<<10, 4<<20, sandbox.FormatSize)
	between("processes", int64(p.Processes), 1, 4096, func(n int64) string { return fmt.Sprint(n) })
	for i, language := range p.Languages {
		if !slices.Contains(Languages(), language) {
			err := fmt.Errorf("%q is not python, node or shell", language)
			problems = append(problems, yamldoc.Under(err, "languages"))
		} else if slices.Index(p.Languages, language) < i {
			problems = append(problems, yamldoc.Under(fmt.Errorf("%s is listed twice", language), "languages"))
		}
	}
	return errors.Join(problems...)
}

func (p Policy) limits() sandbox.Limits {
	return sandbox.Limits{Time: p.Timeout, Memory: p.Memory, Disk: p.Disk, Output: p.Output, Processes: p.Processes}
}

// reached words a limit for the model.
func (p Policy) reached(limit sandbox.Limit) error {
	what := map[sandbox.Limit]string{
		sandbox.Time:      fmt.Sprintf("time limit of %s", p.Timeout),
		sandbox.Memory:    "memory limit of " + sandbox.FormatSize(p.Memory),
		sandbox.Output:    "output limit of " + sandbox.FormatSize(p.Output),
		sandbox.Processes: fmt.Sprintf("limit of %d processes and threads", p.Processes),
		sandbox.Disk:      fmt.Sprintf("disk limit of %s or %d files", sandbox.FormatSize(p.Disk), sandbox.MaxFiles),
	}[limit]
	return fmt.Errorf("Stopped: the code reached the %s.", what) //nolint:staticcheck // a sentence for the model
}
