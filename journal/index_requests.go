package journal

import (
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/clip"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/reason"
)

// A CallResult is what came of the call for which a request was made. It holds
// nothing of a successful result, which an approver may not be allowed to read.
type CallResult struct {
	Status werk.CallStatus `json:"status"`
	Reason *werk.Reason    `json:"reason,omitempty"`
	Error  string          `json:"error,omitempty"` // the start of what the model was told of a failure or refusal
	Time   time.Time       `json:"time"`
}

func resultOf(ended *werk.Event) []byte {
	result := CallResult{Status: ended.Outcome.Status, Reason: ended.Outcome.Reason, Time: ended.Time}
	if result.Status == werk.CallFailed || result.Status == werk.CallRefused {
		result.Error = clip.To(ended.Outcome.Text, 1000)
	}
	encoded, _ := rawjson.Marshal(result) // it holds only texts and a time
	return encoded
}

// setDecided takes the time as $2 and the approver as $3.
const setDecided = `decided = $2, approver = CASE WHEN kind = 'approval' THEN $3 ELSE '' END`

func approver(decision *werk.Decision) string {
	if decision.Verdict != werk.Approve {
		return ""
	}
	return decision.By.ID
}

// indexRequests returns the statements that keep the rows of requests in step with an event.
func indexRequests(e *werk.Event) ([]statement, error) {
	switch e.Type {
	case werk.EventRequestOpened:
		request := e.Request
		body, err := rawjson.Marshal(request)
		return append(voiding(e), exec(
			`INSERT INTO werk_requests (id, thread, root, inbox, created, seq, body, kind, owner, changed)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, `+now+`)`,
			request.ID, e.Thread, request.Root, inbox(request.Owner, request.Pool), e.Time.UnixNano(), e.Seq, body,
			string(request.Kind), request.Owner)), err
	case werk.EventRequestDecided:
		body, err := rawjson.Marshal(e.Decision)
		return []statement{guard(werk.ErrDecided,
			`UPDATE werk_requests SET `+setDecided+`, decision = $4, changed = `+now+` WHERE id = $1 AND decision IS NULL`,
			e.Decision.Request, e.Time.UnixNano(), approver(e.Decision), body)}, err
	}
	var statements []statement
	for _, id := range e.Requests {
		var unseen int64
		if e.Outcome.IsError() {
			unseen = 1
		}
		statements = append(statements, exec(
			`UPDATE werk_requests SET outcome = $2, changed = `+now+`,
			unseen = CASE WHEN approver = '' THEN CAST(0 AS BIGINT) ELSE $3 END WHERE id = $1`,
			id, resultOf(e), unseen))
	}
	return statements, nil
}

// voiding records that the approvals which a new request replaces were not carried out.
func voiding(opened *werk.Event) (statements []statement) {
	result := CallResult{Status: werk.CallRefused, Reason: reason.New("account_changed"), Time: opened.Time}
	for _, id := range opened.Requests {
		encoded, _ := rawjson.Marshal(result) // it holds only texts and a time
		statements = append(statements,
			exec(`UPDATE werk_requests SET outcome = $2, changed = `+now+` WHERE id = $1`, id, encoded))
	}
	return statements
}

func inbox(owner, pool string) string {
	if pool != "" {
		return "pool:" + pool
	}
	return "user:" + owner
}
