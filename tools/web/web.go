// Package web lets an agent read pages of the public web, and search it.
package web

import "github.com/werk/werk"

const (
	family     = "web"
	fetchName  = "web_fetch"
	searchName = "web_search"
)

// Config configures the web tools. Its zero value is the safest.
type Config struct {
	// AllowHosts may be fetched unasked, even if their addresses are private.
	// An entry is a host, which covers ports 80 and 443, or a host and a port;
	// "*.example.com" covers the hosts below example.com.
	AllowHosts []string
	// Search is the backend of web_search. Without one, that tool is left out.
	Search Backend
}

// Tools returns web_fetch and, with a backend, web_search.
func Tools(config Config) ([]werk.Tool, error) {
	allowed, err := parseHosts(config.AllowHosts)
	if err != nil {
		return nil, err
	}
	tools := []werk.Tool{newFetcher(allowed, checkPublic).tool()}
	if config.Search != nil {
		tools = append(tools, searchTool(config.Search, allowed))
	}
	for i := range tools {
		tools[i].Evidence = true
	}
	return tools, nil
}
