package main

import (
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tiktoken-go/tokenizer"

	"github.com/werk/werk/werktest"
)

// Sonnet 5.6's prices, in US dollars for a million tokens.
const (
	cacheWritePrice = 2.50
	cacheReadPrice  = 0.10
	outputPrice     = 10.0
)

// Claude's tokenizer is not public, so o200k_base counts in its place.
var codec = sync.OnceValue(func() tokenizer.Codec { return must(tokenizer.Get(tokenizer.O200kBase)) })

func count(text string) int { return must(codec().Count(text)) }

type bill struct {
	requests, input, output int
	usd                     float64
}

// billOf assumes a perfect cache: each request reads all of the one before it. With
// warm, the first also reads the tools and the instructions. The API's framing of
// calls and results, and any thinking, are left out; both would add more to direct calls.
func billOf(requests []*werktest.ServerRequest, replies []werktest.ServerReply, warm bool) bill {
	b := bill{requests: len(requests)}
	cached := 0
	for i, request := range requests {
		body := gjson.ParseBytes(request.Body)
		prefix := countContent(body.Get("system"))
		for _, tool := range body.Get("tools").Array() {
			prefix += count(tool.Get("[name,description,input_schema,input_examples]").Raw)
		}
		if i == 0 && warm {
			cached = prefix
		}
		input := prefix + countContent(body.Get("messages"))
		output := count(replies[i].Text)
		for _, call := range replies[i].Calls {
			output += count(call.Tool) + count(call.Input)
		}
		b.input += input
		b.output += output
		read := min(cached, input)
		b.usd += (float64(read)*cacheReadPrice + float64(input-read)*cacheWritePrice + float64(output)*outputPrice) / 1e6
		cached = input
	}
	return b
}

// countContent counts the texts, calls and results in messages or blocks.
func countContent(content gjson.Result) int {
	total := 0
	switch {
	case content.IsArray():
		for _, item := range content.Array() {
			total += countContent(item)
		}
	case content.IsObject():
		total = count(content.Get("text").Str) + count(content.Get("name").Str) + count(content.Get("input").Raw)
		total += countContent(content.Get("content"))
	default:
		total = count(content.Str)
	}
	return total
}
