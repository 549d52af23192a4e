package werk

// Usage counts tokens and money. InputTokens leaves out cache reads and writes.
type Usage struct {
	InputTokens      int     `json:"input_tokens"`
	CacheReadTokens  int     `json:"cache_read_tokens"`
	CacheWriteTokens int     `json:"cache_write_tokens"`
	OutputTokens     int     `json:"output_tokens"`
	CostUSD          float64 `json:"cost_usd"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.InputTokens += other.InputTokens
	u.CacheReadTokens += other.CacheReadTokens
	u.CacheWriteTokens += other.CacheWriteTokens
	u.OutputTokens += other.OutputTokens
	u.CostUSD += other.CostUSD
}

// TotalInput counts all input tokens, cached or not.
func (u Usage) TotalInput() int { return u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens }

// CacheShare is the part of the input that was read from the cache, from 0 to 1.
func (u Usage) CacheShare() float64 {
	return float64(u.CacheReadTokens) / float64(max(u.TotalInput(), 1))
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read,omitempty"`  // zero means as Input
	CacheWrite float64 `json:"cache_write,omitempty"` // zero means as Input
	// A request with more than LongAbove input tokens costs LongFactor times as much.
	LongAbove  int     `json:"long_above,omitempty"`
	LongFactor float64 `json:"long_factor,omitempty"`
}

// Cost prices one request. A nil price is free.
func (p *Price) Cost(u Usage) float64 {
	if p == nil {
		return 0
	}
	cached := func(tokens int, rate float64) float64 {
		if rate == 0 {
			rate = p.Input
		}
		return float64(tokens) * rate
	}
	cost := float64(u.InputTokens)*p.Input + float64(u.OutputTokens)*p.Output +
		cached(u.CacheReadTokens, p.CacheRead) + cached(u.CacheWriteTokens, p.CacheWrite)
	if p.LongFactor > 0 && u.TotalInput() > p.LongAbove {
		cost *= p.LongFactor
	}
	return cost / 1e6
}
