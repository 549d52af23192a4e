// Package access reads the key access of a project's files.
package access

import "github.com/werk/werk"

// Access limits something to certain people. A nil *Access admits everyone.
type Access struct {
	Teams []string `json:"teams,omitempty"`
	Users []string `json:"users,omitempty" jsonschema:"IDs or email addresses"`
}

// Allows reports whether user is admitted. An operator always is.
func (a *Access) Allows(user werk.User) bool {
	return a == nil || user.Operator || werk.Pool{Teams: a.Teams, Users: a.Users}.Has(user)
}
