package werk

import "slices"

// recordRestore notes that the run comes from a backup, if its lease says so. Each yes
// that was given before may have been used since, so it is void. Those given after hold.
func (l loop) recordRestore() error {
	s := l.session
	if s.lease.Restored == 0 {
		return nil
	}
	return s.commit(func() ([]Event, error) {
		restored := Event{Type: EventRestored, Run: l.ID}
		for _, e := range s.events[:s.lease.Restored] {
			if e.Decision != nil && e.Decision.Verdict == Approve && s.runs[e.Run].calls[e.Call].outcome == nil {
				restored.Requests = append(restored.Requests, e.Decision.Request)
			}
		}
		return []Event{restored}, nil
	})
}

func (t *tree) voidApprovals(ids []string) {
	for _, r := range t.runs {
		for _, c := range slices.Concat(r.turn, r.stillAhead()) {
			approval := c.request(KindApproval)
			if approval != nil && slices.Contains(ids, approval.ID) {
				c.voided = approval
			}
		}
	}
}
