package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/rawjson"
	"github.com/werk/werk/internal/records"
)

type evalCompareInput struct {
	Before string `query:"before" required:"true"`
	After  string `query:"after" required:"true"`
}

// shareResult stores a job's result for all nodes, and returns the ID that it has there.
func (s *Server) shareResult(ctx context.Context, result eval.Result, inputs string) (string, error) {
	ctx, done := afterEnd(ctx)
	defer done()
	if result.Stopped != "" || result.Errors > 0 {
		inputs = ""
	}
	for own, n := result.ID, 2; ; n++ {
		head := result
		head.Cases = []eval.CaseResult{}
		row := records.EvalResult{ID: result.ID, Inputs: inputs}
		row.Head, _ = json.Marshal(head) // the result has been saved as JSON before
		row.Content, _ = json.Marshal(result)
		added, err := s.AddEvalResult(ctx, row)
		if added || err != nil {
			return result.ID, err
		}
		result.ID = fmt.Sprintf("%s-node%d", own, n) // another node has started the same agent in the same second
	}
}

// listResults merges the results of all nodes' jobs with those in this node's files. It leaves out drafts.
func (s *Server) listResults(ctx context.Context, in *Page) (results []*eval.Result, _ error) {
	inFiles, filesErr := s.Evals.Results().IDs()
	rows, rowsErr := s.EvalResultHeads(ctx)
	if err := errors.Join(filesErr, rowsErr); err != nil {
		return nil, err
	}
	shared := map[string][]byte{}
	for _, row := range rows {
		shared[row.ID] = row.Head
	}
	ids := slices.AppendSeq(inFiles, maps.Keys(shared))
	slices.Sort(ids)
	for _, id := range slices.Backward(slices.Compact(ids)) {
		if in.Before != "" && id >= in.Before {
			continue
		}
		head, err := s.headOf(id, shared[id])
		if err != nil || head.Draft {
			continue // one that cannot be read says why when it is asked for by its ID
		}
		results = append(results, head)
		if len(results) == in.Limit {
			break
		}
	}
	return results, nil
}

// headOf returns a result without its cases: the shared one, or else that of a file.
func (s *Server) headOf(id string, shared []byte) (*eval.Result, error) {
	if shared != nil {
		head := &eval.Result{}
		return head, rawjson.Decode(shared, head)
	}
	if head, known := s.evals.heads.Load(id); known {
		return head.(*eval.Result), nil
	}
	head, err := eval.ReadResult(s.Evals.Results().Path(id))
	if err != nil {
		return nil, err
	}
	head.Cases = []eval.CaseResult{}
	s.evals.heads.Store(id, head)
	return head, nil
}

func (s *Server) loadResult(ctx context.Context, id string) (*eval.Result, error) {
	content, err := s.EvalResultContent(ctx, id)
	if err != nil {
		return nil, err
	}
	if content != nil {
		result := &eval.Result{}
		return result, rawjson.Decode(content, result)
	}
	result, err := s.Evals.Results().Load(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, NotFound("result", id)
	} else if err != nil {
		return nil, fmt.Errorf("%w result: %w", werk.ErrInvalid, err)
	}
	return result, nil
}

func (s *Server) getResult(ctx context.Context, in *ByID) (*eval.Result, error) {
	return s.loadResult(ctx, in.ID)
}

func (s *Server) compareResults(ctx context.Context, in *evalCompareInput) (*eval.Comparison, error) {
	before, beforeErr := s.loadResult(ctx, in.Before)
	after, afterErr := s.loadResult(ctx, in.After)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	comparison, err := eval.Compare(before, after)
	if err != nil {
		return nil, problemf(http.StatusUnprocessableEntity, "invalid", "%v", err).because("nothing_to_compare")
	}
	return comparison, nil
}
