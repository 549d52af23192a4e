package werk

import (
	"bytes"
	"slices"
	"sync"
	"unsafe"
)

// agentsInUse lets the runs of an agent that overlap check and arrange its tools only once.
var agentsInUse = struct {
	sync.Mutex // also guards each use's runs
	uses       map[*Agent]*agentUse
}{uses: map[*Agent]*agentUse{}}

// An agentUse is one state of an agent, for the runs that started in that state.
type agentUse struct {
	original *Agent
	copy     Agent
	runner   *Runner // only holds the toolset
	runs     int
}

// useAgent returns the agent as it is now, for one run. Call release when that has ended.
func useAgent(a *Agent) *agentUse {
	agentsInUse.Lock()
	defer agentsInUse.Unlock()
	use := agentsInUse.uses[a]
	if use == nil || !use.isCurrent() {
		use = &agentUse{original: a, copy: *a, runner: NewRunner(Config{})}
		use.copy.Tools, use.copy.Secrets = slices.Clone(a.Tools), slices.Clone(a.Secrets)
		agentsInUse.uses[a] = use
	}
	use.runs++
	return use
}

func (u *agentUse) release() {
	agentsInUse.Lock()
	defer agentsInUse.Unlock()
	u.runs--
	if u.runs == 0 && agentsInUse.uses[u.original] == u {
		delete(agentsInUse.uses, u.original)
	}
}

// isCurrent reports that no field, tool or secret of the agent has been set since it was copied.
func (u *agentUse) isCurrent() bool {
	now := *u.original
	now.Tools, now.Secrets = u.copy.Tools, u.copy.Secrets
	return identical([]Agent{now}, []Agent{u.copy}) &&
		identical(u.original.Tools, u.copy.Tools) && slices.Equal(u.original.Secrets, u.copy.Secrets)
}

// identical compares memory, which is the only way to tell two closures apart.
// Values that are merely equal may count as different.
func identical[T any](a, b []T) bool {
	memory := func(values []T) []byte {
		first := unsafe.SliceData(values)
		return unsafe.Slice((*byte)(unsafe.Pointer(first)), uintptr(len(values))*unsafe.Sizeof(*first))
	}
	return bytes.Equal(memory(a), memory(b))
}
