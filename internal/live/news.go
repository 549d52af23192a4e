package live

// News is the state of a thread in the process that advances it.
type News struct {
	Thread string  `json:"thread"`
	Seq    int64   `json:"seq"`              // its last stored event
	Drafts []Draft `json:"drafts,omitempty"` // all that are open
}

// A Draft is a run's coming reply or, with Call, that call's progress.
type Draft struct {
	Run   string `json:"run"`
	Call  string `json:"call,omitempty"`
	After int64  `json:"after"` // the thread's last event when it began
	// Offset counts the bytes before Text, which a sender may leave out once it has sent them.
	Offset int    `json:"offset,omitempty"`
	Text   []byte `json:"text,omitempty"`
}

// Watched returns the threads that someone watches here and that are not being advanced here.
func (h *Hub) Watched() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var threads []string
	for thread, feed := range h.feeds {
		feed.mu.Lock()
		if feed.holder == nil {
			threads = append(threads, thread)
		}
		feed.mu.Unlock()
	}
	return threads
}

// News returns a thread's state, and whether it is being advanced here.
func (h *Hub) News(thread string) (News, bool) {
	feed := h.feed(thread)
	if feed == nil {
		return News{}, false
	}
	texts := map[Key]Text{}
	seq, held := feed.Read(texts)
	news := News{Thread: thread, Seq: seq}
	for key, text := range texts {
		news.Drafts = append(news.Drafts, Draft{Run: key.Run, Call: key.Call, After: text.After, Text: text.Bytes})
	}
	return news, held
}

// Notify takes in news of a thread, so that watchers here see its deltas, and a
// decision or a cancel need not wait for the next poll.
func (h *Hub) Notify(news News) {
	feed := h.feed(news.Thread)
	if feed == nil {
		return
	}
	feed.mu.Lock()
	holder := feed.holder
	if holder == nil && news.Seq >= feed.seq {
		feed.merge(news)
	}
	feed.seq = max(feed.seq, news.Seq)
	feed.wake()
	feed.mu.Unlock()
	if holder != nil {
		holder.Refresh(news.Seq)
	}
}

func (f *Feed) merge(news News) {
	if news.Drafts == nil && news.Seq == f.seq {
		return
	}
	merged := make(map[Key]Text, len(news.Drafts))
	for _, draft := range news.Drafts {
		key := Key{draft.Run, draft.Call}
		known := f.texts[key]
		if draft.Offset == 0 {
			merged[key] = Text{draft.After, draft.Text}
		} else if known.After == draft.After && len(known.Bytes) == draft.Offset {
			merged[key] = Text{draft.After, append(known.Bytes, draft.Text...)}
		}
	}
	f.texts = merged
}
