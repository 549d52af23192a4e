package werk

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/werk/werk/internal/clip"
)

// A Rest refers to a large result that is stored beside the events. The outcome
// that has it holds only the beginning, and [WholeOutcome] reads all of it.
type Rest struct {
	File  string `json:"file"`
	Bytes int    `json:"bytes"` // of the whole result
	CRC   uint32 `json:"crc"`   // of the file
	// The outcome's Content begins with Shown bytes of the whole one's, which is Unshown bytes longer.
	Shown   int `json:"shown"`
	Unshown int `json:"unshown,omitempty"`
	// Images is how many of the result's last images are left out.
	Images int `json:"images,omitempty"`
}

const (
	// minBeginningBytes is what an event holds of a large result, unless the model reads more.
	minBeginningBytes = 24_000
	// smallPartBytes is the size of a value or a source's text that is never worth leaving out.
	smallPartBytes = 2000
	// worthSavingBytes is the least by which a beginning must be shorter than its result.
	worthSavingBytes = 8000
	// eventImageBytes is more than a model request takes of one result.
	eventImageBytes = 16 << 20
)

func (r *Rest) checksum() uint32 {
	if r == nil {
		return 0
	}
	return r.CRC
}

// storeRest leaves only the beginning of a large result in its outcome, and stores the whole beside the events.
func storeRest(r *run, outcome *Outcome) error {
	s := r.session
	_, inMemory := s.journal.(*memory) // where the whole would be held all the same
	modelReadsAll := r.hasModel() && r.tools.limits.ResultBytes < 0
	shown := max(r.tools.limits.ResultBytes, minBeginningBytes)
	if inMemory || modelReadsAll || resultBytes(&outcome.Result) <= shown+worthSavingBytes {
		return nil
	}
	// Storing makes several copies, so one result at a time is stored.
	s.runner.storing.Lock()
	defer s.runner.storing.Unlock()
	whole := r.tools.redact.result(outcome.Result)
	short := beginningOf(whole, shown)
	if resultBytes(&whole)-resultBytes(&short) <= worthSavingBytes {
		return nil
	}
	rest := &Rest{
		Bytes: resultBytes(&whole), Shown: shown, Unshown: textBytes(&whole) - textBytes(&short),
		Images: len(whole.Media) - len(short.Media),
	}
	if err := rest.save(r, &whole); err != nil {
		return err
	}
	outcome.Result, outcome.Rest = short, rest
	return nil
}

// storeOutput stores a run's large output beside the events, and leaves only brief in its end.
func storeOutput(r *run, end *End, brief json.RawMessage) error {
	_, inMemory := r.session.journal.(*memory)
	if inMemory || len(end.Output)-len(brief) <= worthSavingBytes {
		return nil
	}
	r.session.runner.storing.Lock()
	defer r.session.runner.storing.Unlock()
	rest := &Rest{Bytes: len(end.Output)}
	if err := rest.save(r, &Result{Value: end.Output}); err != nil {
		return err
	}
	end.Output, end.Rest = brief, rest
	return nil
}

// WholeEnd returns a run's end with all of its output. One without a Rest is returned as it is.
func WholeEnd(ctx context.Context, journal Journal, end End) (End, error) {
	if end.Rest == nil {
		return end, nil
	}
	whole, err := WholeOutcome(ctx, journal, &Outcome{Rest: end.Rest})
	if err != nil {
		return End{}, err
	}
	end.Output, end.Rest = whole.Value, nil
	return end, nil
}

// save stores the file that the Rest then refers to.
func (r *Rest) save(owner *run, whole *Result) error {
	s := owner.session
	data := encodeRest(whole, r.Images)
	r.CRC = crc32.ChecksumIEEE(data)
	for patience := s.outage(time.Now()); ; {
		// The file has no owner, so it is nobody's download and counts towards no quota.
		file, err := saveFile(s.journalCtx, s.journal, "", owner.Thread, "result", "", data)
		if err == nil {
			r.File = file.ID
			return nil
		}
		if !patience.outwait(err) {
			return err
		}
	}
}

// textBytes is the size of what a model would read of a result.
func textBytes(result *Result) int {
	size := len(result.shownText())
	for _, source := range result.Sources {
		size += len(source.Text)
	}
	return size
}

// beginningOf returns a result cut down to what an event holds. Its Content
// starts with the same `size` bytes as the whole one's.
func beginningOf(whole Result, size int) Result {
	short := whole
	left := size
	keep := func(text string, atLeast int) string {
		end := max(left, atLeast)
		if end >= len(text) {
			left -= len(text)
			return text
		}
		left = 0
		return strings.Clone(text[:clip.RuneStart(text, end)]) // a mere slice would keep all of it in memory
	}
	if len(whole.Value) > smallPartBytes {
		short.Text, short.Value = whole.shownText(), nil
	}
	short.Text = keep(short.Text, 0)
	short.Sources = slices.Clone(whole.Sources)
	for i := range short.Sources {
		short.Sources[i].Text = keep(short.Sources[i].Text, smallPartBytes)
	}
	imageRoom := eventImageBytes
	for i, media := range whole.Media {
		imageRoom -= len(media.Data)
		if imageRoom < 0 {
			short.Media = slices.Clone(whole.Media[:i])
			break
		}
	}
	return short
}

// bytesAsText makes no copy, so the bytes must never change.
func bytesAsText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// encodeRest lays out the large parts of a result, each after its length: the
// text, the value, each source's text, and the type and data of each image left out.
func encodeRest(whole *Result, imagesLeftOut int) []byte {
	parts := []string{whole.Text, bytesAsText(whole.Value)}
	for _, source := range whole.Sources {
		parts = append(parts, source.Text)
	}
	for _, media := range whole.Media[len(whole.Media)-imagesLeftOut:] {
		parts = append(parts, media.Type, bytesAsText(media.Data))
	}
	return appendParts(nil, parts)
}

// WholeOutcome returns an outcome with all of its result. One without a Rest is returned as it is.
func WholeOutcome(ctx context.Context, journal Journal, outcome *Outcome) (*Outcome, error) {
	if outcome == nil || outcome.Rest == nil {
		return outcome, nil
	}
	file, err := journal.File(ctx, outcome.Rest.File)
	if err != nil {
		return nil, fmt.Errorf("reading a large result: %w", err)
	}
	parts := splitParts(file.Data)
	wanted := 2 + len(outcome.Sources) + 2*outcome.Rest.Images
	if len(parts) != wanted || crc32.ChecksumIEEE(file.Data) != outcome.Rest.CRC {
		return nil, fmt.Errorf("reading a large result: its file is damaged, so it is %w", ErrNotFound)
	}
	whole := *outcome
	whole.Rest, whole.Text, whole.Value = nil, bytesAsText(parts[0]), nil
	if len(parts[1]) > 0 {
		whole.Value = parts[1]
	}
	whole.Sources = slices.Clone(outcome.Sources)
	for i := range whole.Sources {
		whole.Sources[i].Text = bytesAsText(parts[2+i])
	}
	whole.Media = slices.Clone(outcome.Media)
	for image := range slices.Chunk(parts[2+len(whole.Sources):], 2) {
		whole.Media = append(whole.Media, Media{Type: string(image[0]), Data: image[1]})
	}
	return &whole, nil
}

// WholeOutcome is [WholeOutcome] for an outcome from the call's History.
func (c *Call) WholeOutcome(ctx context.Context, outcome *Outcome) (*Outcome, error) {
	return WholeOutcome(ctx, c.run.session.journal, outcome)
}

// appendParts puts each part after its length.
func appendParts(joined []byte, parts []string) []byte {
	size := 0
	for _, part := range parts {
		size += len(part) + binary.MaxVarintLen32
	}
	joined = slices.Grow(joined, size)
	for _, part := range parts {
		joined = binary.AppendUvarint(joined, uint64(len(part)))
		joined = append(joined, part...)
	}
	return joined
}

// splitParts undoes appendParts. It returns nil for bytes that appendParts did not make.
func splitParts(joined []byte) [][]byte {
	var parts [][]byte
	for len(joined) > 0 {
		size, start := binary.Uvarint(joined)
		if start <= 0 || size > uint64(len(joined)-start) {
			return nil
		}
		end := start + int(size)
		parts = append(parts, joined[start:end:end])
		joined = joined[end:]
	}
	return parts
}
