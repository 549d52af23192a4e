package werk

import "github.com/werk/werk/internal/live"

// These pass on to the Runner's hub.
type (
	Live  = live.News
	Draft = live.Draft
)

func (r *Runner) Watched() []string               { return r.hub.Watched() }
func (r *Runner) Live(thread string) (Live, bool) { return r.hub.News(thread) }
func (r *Runner) Notify(news Live)                { r.hub.Notify(news) }
func (r *Runner) Pause(pause Pause)               { r.hub.Pause(pause.Model, pause.For) }
