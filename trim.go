package werk

import "slices"

const (
	recentTurns = 3 // whose results are trimmed only if the window requires it
	// minTrimTokens is the least saving for which old results are given up
	// without need: the model may have to read some of them again.
	minTrimTokens = 20_000
)

// shorten decides whether to leave more out of the conversation, and gives the
// reason if so. refused says that the provider found it too long, and rewriting
// that the cache is lost anyway.
func (s stepper) shorten(refused, rewriting bool) (Trim, string) {
	c, set := s.conversation, s.tools
	if set.limits.ResultBytes < 0 {
		return Trim{}, ""
	}
	room := set.model.Context - min(set.limits.OutputTokens, set.model.Context/8)
	why := "the conversation was trimmed to fit the context window"
	if affordable, tooDear := s.affordableTokens(rewriting); tooDear && affordable < room {
		room, why = affordable, "the conversation was trimmed to fit the cost limit"
	}
	if !refused && c.tokens() <= room {
		trim, ok := c.tighter(c.prefix.Trim, set)
		if ok && s.trimPays(rewriting) {
			return trim, "old results were trimmed, which costs less than sending them again"
		}
		return Trim{}, ""
	}

	// Aim well below the limit, so that the next trim is far off.
	size := c.renderedBytes()
	target := size / 2
	if !refused {
		fixed := c.fixedBytes / bytesPerToken
		target = int(0.6 * float64(size) * float64(room-fixed) / float64(max(c.tokens()-fixed, 1)))
	}
	trim, shortened := c.prefix.Trim, size
	if c.since < len(c.entries) {
		trim.Squeeze = 0
	}
	for more := true; more && shortened > target; {
		trim, more = c.tighter(trim, set)
		shortened = c.bytesUnder(trim, set)
	}
	if shortened >= size {
		return Trim{}, ""
	}
	return trim, why
}

// affordableTokens reports whether it is the conversation's size that the cost
// limit cannot pay for, rather than the run having spent its money. If so, it
// returns the size that would take half of what is left.
func (s stepper) affordableTokens(rewriting bool) (tokens int, tooDear bool) {
	c, price := s.conversation, s.tools.model.Price
	input := c.nextInput()
	if rewriting {
		input = Usage{CacheWriteTokens: c.tokens()}
	}
	money := budget(s).costLimit()
	if price.Cost(input) <= money.limit/2 {
		return 0, false
	}
	input.OutputTokens = min(fairOutputTokens, s.tools.limits.OutputTokens)
	if price.Cost(input) <= money.left {
		return 0, false
	}
	perToken := price.Cost(Usage{CacheWriteTokens: c.tokens()}) / float64(c.tokens())
	tokens = int(money.left / 2 / perToken)
	return tokens, tokens > c.fixedBytes/bytesPerToken
}

// tighter returns the next harsher trim: stubs for old results, stubs for all
// but the last turn's, fewer turns, and at last smaller results.
func (c *conversation) tighter(trim Trim, set *toolset) (Trim, bool) {
	for _, keep := range []int{recentTurns, 1} {
		if edge := c.turnStart(keep); trim.Trimmed < edge {
			trim.Trimmed = edge
			return trim, true
		}
	}
	last := max(c.turnStart(1), 0)
	for i, e := range slices.Backward(c.entries) {
		if e.question {
			last = max(last, i)
			break
		}
	}
	if trim.Dropped < last {
		trim.Dropped += (last - trim.Dropped + 1) / 2
		for trim.Dropped < last && c.entries[trim.Dropped].role == RoleUser && !c.entries[trim.Dropped].question {
			trim.Dropped++ // results and notes go with the reply before them
		}
		return trim, true
	}
	limit := set.limits.ResultBytes
	if trim.Squeeze > 0 {
		limit = trim.Squeeze
	}
	if limit <= minResultBytes {
		return trim, false
	}
	trim.Squeeze = max(limit/2, minResultBytes)
	return trim, true
}

// turnStart returns the index of the nth reply from the end, or zero.
func (c *conversation) turnStart(n int) int {
	for i := len(c.entries) - 1; i >= 0; i-- {
		if c.entries[i].role == RoleAssistant {
			n--
			if n == 0 {
				return i
			}
		}
	}
	return 0
}

func (c *conversation) bytesUnder(trim Trim, set *toolset) int {
	view, size := c.view(set, trim, len(c.entries), 0), 0
	for i := range c.entries {
		size += messageBytes(view.message(i))
	}
	return size
}

// trimPays weighs sending old results again against writing the cache anew. It
// expects as many more steps as there have been since the last reset, which
// bounds the loss whenever the run does end.
func (s stepper) trimPays(rewriting bool) bool {
	c, price := s.conversation, s.tools.model.Price
	for c.weighed = max(c.weighed, c.prefix.Trimmed); c.weighed < c.turnStart(recentTurns); c.weighed++ {
		if calls := len(c.entries[c.weighed].calls); calls > 0 {
			c.trimmable += max(c.sizes[c.weighed]-c.bytesBefore(c.weighed)-calls*minResultBytes, 0)
		}
	}
	total := c.tokens()
	saved := int(float64(total) * float64(c.trimmable) / float64(max(c.fixedBytes+c.renderedBytes(), 1)))
	if saved < minTrimTokens || price.Cost(Usage{InputTokens: 1}) == 0 {
		return false
	}
	if rewriting || !c.cacheIsWarm() {
		return true
	}
	steps := min(c.steps, s.tools.limits.Steps-s.Steps)
	rewrite := price.Cost(Usage{CacheWriteTokens: total - saved}) - price.Cost(Usage{CacheReadTokens: total - saved})
	return float64(steps)*price.Cost(Usage{CacheReadTokens: saved}) > 2*rewrite
}
