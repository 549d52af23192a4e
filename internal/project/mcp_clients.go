package project

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/werk/werk/tools/mcp"
)

// mcpClients lets the loads of one folder share a server whose entry is the
// same. So a change to another file restarts no server, and loses none of the
// calls that wait in one for a person's answer.
var mcpClients clientPool

type clientPool struct {
	mu      sync.Mutex
	byEntry map[string]*sharedClient
}

type sharedClient struct {
	*mcp.Client
	users map[*Project]bool // false once a project has been replaced
}

func (pool *clientPool) acquire(p *Project, name string, config mcp.Config) (*mcp.Client, error) {
	identity := []any{p.Dir, name, config}
	if config.Personal != "" {
		identity = append(identity, fmt.Sprintf("%p", config.Vault), config.Description)
	}
	key, _ := json.Marshal(identity)
	pool.mu.Lock()
	defer pool.mu.Unlock()
	shared := pool.byEntry[string(key)]
	if shared == nil {
		shared = &sharedClient{users: map[*Project]bool{}}
		config.OnChange = func() { pool.invalidate(shared) }
		var err error
		shared.Client, err = mcp.NewClient(name, config)
		if err != nil {
			return nil, err
		}
		if pool.byEntry == nil {
			pool.byEntry = map[string]*sharedClient{}
		}
		pool.byEntry[string(key)] = shared
	}
	shared.users[p] = true
	return shared.Client, nil
}

func (pool *clientPool) invalidate(shared *sharedClient) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for p := range shared.users {
		p.Invalidate()
	}
}

// retire lets go of the servers that only replaced projects use, as soon as their calls have ended.
func (pool *clientPool) retire(p *Project) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, shared := range pool.byEntry {
		if !shared.users[p] {
			continue
		}
		shared.users[p] = false
		if !slices.Contains(slices.Collect(maps.Values(shared.users)), true) {
			go shared.Disconnect()
		}
	}
}

// release returns the clients that no other project uses.
func (pool *clientPool) release(p *Project) (unused []*mcp.Client) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for key, shared := range pool.byEntry {
		delete(shared.users, p)
		if len(shared.users) == 0 {
			delete(pool.byEntry, key)
			unused = append(unused, shared.Client)
		}
	}
	return unused
}
