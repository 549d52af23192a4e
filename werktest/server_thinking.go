package werktest

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// thinkingBinding is what a thinking block's signature binds. It holds no
// secret and no state, so one server accepts what another has signed.
type thinkingBinding struct {
	// prefix digests the visible tools, the system prompt and all earlier
	// content but thinking.
	prefix digest
	// previous identifies the thinking block before, if there is one.
	previous string
}

const signatureScheme = "werktest"

func shortDigest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:8])
}

func (b thinkingBinding) sign(thinking string) string {
	return fmt.Sprintf("%s.%s.%x.%s", signatureScheme, shortDigest(thinking), b.prefix[:8], b.previous)
}

// verify checks a replayed block. The oldest blocks may be left out, so the
// first one that is present may have had any predecessor.
func (b thinkingBinding) verify(block *wireBlock, checksPrefix bool) string {
	got, want := strings.Split(block.Signature, "."), strings.Split(b.sign(block.Thinking), ".")
	signedHere := len(got) == len(want) && got[0] == signatureScheme
	switch {
	case block.Signature == "", !signedHere && checksPrefix:
		return "Invalid `signature` in `thinking` block"
	case !signedHere:
		return "" // as in a recording; only the real API could tell
	case got[1] != want[1]:
		return "`thinking` blocks cannot be modified"
	case checksPrefix && got[2] != want[2]:
		return "Invalid `signature` in `thinking` block: the block is bound to a different conversation"
	case checksPrefix && b.previous != "" && got[3] != want[3]:
		return "Invalid `signature` in `thinking` block: " +
			"the block is bound to a different conversation, in which another thinking block came before it"
	}
	return ""
}

// checkThinking verifies each replayed thinking block, and leaves in r the
// binding for the next one.
func checkThinking(r *wireRequest) error {
	b, checksPrefix := &r.binding, !isUpTo50(r.model)
	for _, tool := range r.tools {
		if !tool.Deferred {
			b.prefix = b.prefix.then(tool.digest[:])
		}
	}
	for _, block := range r.system {
		b.prefix = b.prefix.then(block.digest[:])
	}
	for i, m := range r.messages {
		for j, block := range m.Content {
			switch block.Type {
			case "redacted_thinking":
			case "thinking":
				if fault := b.verify(block, checksPrefix); fault != "" {
					return fmt.Errorf("messages.%d.content.%d: %s", i, j, fault)
				}
				b.previous = shortDigest(block.Signature)
			default:
				b.prefix = b.prefix.then(append([]byte(m.Role), block.digest[:]...))
				for _, tool := range r.referenced(block) {
					b.prefix = b.prefix.then(tool.digest[:])
				}
			}
		}
	}
	return nil
}
