package project

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"golang.org/x/text/language"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/nearest"
)

// The keys of werk.yaml that belong to no family.
var (
	timezone = NewSection[string]("timezone")
	locale   = NewSection[string]("locale")
	forbid   = NewSection[[]string]("forbid")
	budget   = NewSection[Budget]("daily_budget")
	pools    = NewSection[map[string]Pool]("pools")
)

// settingsType returns a struct type with a field for each key of werk.yaml.
func settingsType() reflect.Type {
	var fields []reflect.StructField
	for i, key := range slices.Sorted(maps.Keys(sectionTypes)) {
		fields = append(fields, reflect.StructField{Name: "Key" + strconv.Itoa(i), Type: sectionTypes[key], Tag: reflect.StructTag(`json:"` + key + `"`)})
	}
	return reflect.StructOf(fields)
}

// Budget is the most that one day may cost. Zero means no limit.
type Budget struct {
	ProjectUSD float64 `json:"project_usd" jsonschema:"For all runs together"`
	AgentUSD   float64 `json:"agent_usd" jsonschema:"For each agent that sets no limits.daily_usd of its own"`
	UserUSD    float64 `json:"user_usd" jsonschema:"For each user"`
}

// Pool is the people who decide in place of the person who asked.
type Pool struct {
	Teams       []string      `json:"teams"`
	Users       []string      `json:"users" jsonschema:"IDs or email addresses"`
	Timeout     time.Duration `json:"timeout" jsonschema:"No decision by then denies"`
	SelfApprove bool          `json:"self_approve" jsonschema:"Whether members may approve the calls of their own runs"`
	Notify      *Notify       `json:"notify"`
}

// Notify says how a pool hears of a new request.
type Notify struct {
	Via     string `json:"via" jsonschema:"The smtp integration through which the members get a mail"`
	Webhook string `json:"webhook" werk:"connection" jsonschema:"A URL that gets a POST"`
}

// Access limits something to certain people. A nil *Access admits everyone.
type Access struct {
	Teams []string `json:"teams,omitempty"`
	Users []string `json:"users,omitempty" jsonschema:"IDs or email addresses"`
}

// Allows reports whether user is admitted. An operator always is.
func (a *Access) Allows(user werk.User) bool {
	return a == nil || user.Operator || werk.Pool{Teams: a.Teams, Users: a.Users}.Has(user)
}

// Operator is the user at the command line.
var Operator = werk.User{ID: "operator", Operator: true}

// Pools returns the approver pools by name.
func (p *Project) Pools() map[string]Pool { return pools.Of(p) }

// Pool returns a pool as a werk.Runner takes it.
func (p *Project) Pool(name string) (werk.Pool, bool) {
	pool, ok := p.Pools()[name]
	return werk.Pool{Users: pool.Users, Teams: pool.Teams, Timeout: pool.Timeout, SelfApprove: pool.SelfApprove}, ok
}

// CheckPool returns an error unless name is empty or a pool.
func (p *Project) CheckPool(name string) error {
	if _, ok := p.Pools()[name]; ok || name == "" {
		return nil
	}
	if slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "always", "never"}, strings.ToLower(name)) {
		return fmt.Errorf("unknown pool %q; an approval is required, none or a pool's name", name)
	}
	return fmt.Errorf("unknown pool %q%s", name, cmp.Or(nearest.Hint(name, slices.Collect(maps.Keys(p.Pools()))), "; add it under pools in "+SettingsFile))
}

func (l *loader) checkSettings() {
	p := l.Project
	p.Locale.Language, p.Locale.Zone = locale.Of(p), time.Local
	if name := timezone.Of(p); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			p.Locale.Zone = zone
		} else {
			l.report(timezone.Node(p).Errorf("unknown timezone %q; use a name such as Europe/Berlin", name))
		}
	}
	if _, err := language.Parse(cmp.Or(p.Locale.Language, "en")); err != nil {
		l.report(locale.Node(p).Errorf("unknown locale %q; use a tag such as de or en-US", p.Locale.Language))
	}
	for name, pool := range p.Pools() {
		if len(pool.Teams)+len(pool.Users) == 0 {
			l.report(pools.Node(p).At(name).Errorf("the pool %s is empty; give it teams or users", name))
		}
		if name == "required" || name == "none" {
			l.report(pools.Node(p).At(name).Errorf("a pool cannot be called %q, which has its own meaning under approval", name))
		}
	}
	l.checkModels()
}
