package werk

// Touched is what has entered a thread, through any of its runs. A tool decides
// by it what may leave the thread unasked. The owner's messages are in every
// thread, so none is free of private words.
type Touched struct {
	// Outside says that the thread holds text which a stranger may have written,
	// such as a page, a mail, a webhook or a document.
	Outside bool
	// Private says that the thread holds private data beyond the owner's messages:
	// an attachment, an incoming mail, or what a tool that is not Public gave.
	Private bool
}

// Touched returns what has entered the call's thread so far.
func (c *Call) Touched() Touched {
	if c.run == nil {
		return Touched{}
	}
	c.run.session.mu.Lock()
	defer c.run.session.mu.Unlock()
	return c.run.session.touched
}

// add takes note of what an event brings. A call counts however it ended, since
// a refusal or a dry run can show what its lookups found.
func (t *Touched) add(e *Event) {
	switch e.Type {
	case EventRunStarted:
		incoming := e.Start.Origin.Arrives() || e.Start.Origin == FromMCP
		if incoming || len(e.Start.Attachments) > 0 {
			t.Outside, t.Private = true, true
		}
		t.Private = t.Private || e.Start.Briefing != ""
	case EventWrittenElsewhere: // The writes' arguments may quote anything that a relative held.
		t.Outside, t.Private = true, true
	case EventCallEnded:
		t.Outside = t.Outside || !e.Trusted
		t.Private = t.Private || !e.Public
	}
}

// brings reports whether the results of a tool and of all its lookups are public, and whether they are trusted.
func (t *Tool) brings() (public, trusted bool) {
	public, trusted = t.Public, t.Trusted
	for i := range t.Lookups {
		lookupPublic, lookupTrusted := t.Lookups[i].Tool.brings()
		public, trusted = public && lookupPublic, trusted && lookupTrusted
	}
	return public, trusted
}
