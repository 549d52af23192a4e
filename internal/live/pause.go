package live

import "time"

// Pause holds back this process's requests to a model, unless a longer pause already does.
func (h *Hub) Pause(model string, length time.Duration) {
	until := time.Now().Add(length)
	for {
		known, paused := h.pauses.LoadOrStore(model, until)
		if !paused || !known.(time.Time).Before(until) {
			return
		}
		if h.pauses.CompareAndSwap(model, known, until) {
			return
		}
	}
}

// Paused returns how much longer a model's requests are held back.
func (h *Hub) Paused(model string) time.Duration {
	until, paused := h.pauses.Load(model)
	if !paused {
		return 0
	}
	return max(time.Until(until.(time.Time)), 0)
}
