package project

var checks []func(*Project) error

// RegisterCheck adds a check of settings that belong to no family. It runs on
// each load, after the families. Call it from init.
func RegisterCheck(check func(*Project) error) { checks = append(checks, check) }

func (l *loader) runChecks() {
	for _, check := range checks {
		l.report(check(l.Project))
	}
}
