package wire

import (
	"fmt"

	"github.com/werk/werk"
)

// The bounds on what a server sends. The longest real reply, 128,000 tokens,
// is about 1 MB of content in a stream of up to 40 MB.
const (
	maxErrorBytes  = 64 << 10
	maxEventBytes  = 32 << 20 // also of a reply that is not streamed
	maxStreamBytes = 64 << 20
	maxReplyBytes  = 16 << 20
	maxDepth       = 200
	// MaxBlocks is the most texts, thoughts and calls in one reply.
	MaxBlocks = 20_000
)

// A boundError is a reply that is refused for its size or its depth. It is not
// asked for again, since each attempt may be billed.
type boundError string

func (e boundError) Error() string { return "the reply was not read: " + string(e) }

var (
	errLargeEvent = tooLarge("one of its events", maxEventBytes)
	errTooDeep    = boundError(fmt.Sprintf("its JSON is nested more than %d levels deep", maxDepth))
	// ErrManyBlocks is for a reply with more than MaxBlocks.
	ErrManyBlocks = boundError(fmt.Sprintf("it has more than %d parts", MaxBlocks))
)

func tooLarge(what string, limit int) error {
	return boundError(fmt.Sprintf("%s is larger than %d MiB", what, limit>>20))
}

// CheckReply refuses a reply that is too large or too deep to store.
func CheckReply(reply *werk.Reply) error {
	size := len(reply.Detail) + len(reply.Stop)
	for _, block := range reply.Blocks {
		if nestsTooDeep(block.Input) || nestsTooDeep(block.Raw) {
			return &werk.ModelError{Err: errTooDeep, Usage: reply.Usage}
		}
		size += len(block.Text) + len(block.ID) + len(block.Name) + len(block.Input) + len(block.Raw)
	}
	if size > maxReplyBytes {
		return &werk.ModelError{Err: tooLarge("its content", maxReplyBytes), Usage: reply.Usage}
	}
	return nil
}

// nestsTooDeep looks at JSON before a parser does, which would recurse as deep as it is told to.
func nestsTooDeep[Text ~string | ~[]byte](json Text) bool {
	if len(json) <= maxDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(json) && depth <= maxDepth; i++ {
		switch c := json[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth = max(depth-1, 0)
		}
	}
	return depth > maxDepth
}
