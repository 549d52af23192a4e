package yamldoc

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/werk/werk/internal/rawjson"
)

// JSON returns the value with its keys in order and its numbers as they were
// written. A scalar that JSON cannot hold as written, such as 0142 or
// 2026-03-01, is a string.
func (n Node) JSON() json.RawMessage {
	var out bytes.Buffer
	n.writeJSON(&out)
	return out.Bytes()
}

// MarshalJSON lets a struct that holds a Node be encoded.
func (n Node) MarshalJSON() ([]byte, error) { return n.JSON(), nil }

func (n Node) writeJSON(out *bytes.Buffer) {
	separator := ""
	switch {
	case !n.Exists():
		out.WriteString("null")
	case n.IsMap():
		out.WriteByte('{')
		for key, value := range n.Entries() {
			out.WriteString(separator)
			out.WriteString(rawjson.Quote(key))
			out.WriteByte(':')
			value.writeJSON(out)
			separator = ","
		}
		out.WriteByte('}')
	case n.IsList():
		out.WriteByte('[')
		for _, item := range n.Items() {
			out.WriteString(separator)
			item.writeJSON(out)
			separator = ","
		}
		out.WriteByte(']')
	case n.yaml.Tag == "!!bool" && json.Valid([]byte(strings.ToLower(n.Text()))):
		out.WriteString(strings.ToLower(n.Text()))
	case (n.yaml.Tag == "!!int" || n.yaml.Tag == "!!float") && json.Valid([]byte(n.Text())):
		out.WriteString(n.Text())
	default:
		out.WriteString(rawjson.Quote(n.Text()))
	}
}
