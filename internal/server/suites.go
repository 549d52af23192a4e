package server

import (
	"context"
	"errors"
	"path"
	"path/filepath"

	"github.com/werk/werk"
	"github.com/werk/werk/eval"
	"github.com/werk/werk/internal/change"
	"github.com/werk/werk/internal/ops"
	"github.com/werk/werk/internal/yamledit"
)

type suiteInput struct {
	Suite string `path:"suite"`
}

type suitePage struct {
	File     string          `json:"file"`
	Editable bool            `json:"editable" doc:"Only a .yaml or .jsonl suite is"`
	Cases    []eval.CaseText `json:"cases"`
}

type newCaseInput struct {
	Suite string `path:"suite"`
	ChangeParams
	Body struct {
		Agent string `json:"agent" doc:"For a suite that does not exist yet"`
		WrittenCase
	}
}

type caseChangeInput struct {
	Suite string `path:"suite"`
	ChangeParams
	Body struct {
		Before string `json:"before" minLength:"1" doc:"The case's text as it was read, by which it is found"`
		WrittenCase
	}
}

func (s *Server) listSuites(context.Context, *None) ([]ops.SuiteInfo, error) {
	return s.Evals.Suites(), nil
}

// suiteFile returns the path in the project of a suite that exists.
func (s *Server) suiteFile(name string) (string, error) {
	file, err := s.Evals.SuitePath(name)
	return path.Join("evals", filepath.Base(file)), s.rejected(err)
}

func (s *Server) getSuite(_ context.Context, in *suiteInput) (page suitePage, err error) {
	page.File, err = s.suiteFile(in.Suite)
	if err != nil {
		return page, err
	}
	data, err := s.Folder.Project().ReadFile(page.File)
	if err != nil {
		return page, err
	}
	cases, err := eval.CasesIn(page.File, data)
	page.Cases, page.Editable = append([]eval.CaseText{}, cases...), err == nil
	if errors.Is(err, eval.ErrNotEditable) {
		return page, nil
	}
	return page, s.rejected(err)
}

func (s *Server) appendCase(ctx context.Context, in *newCaseInput) (change.Outcome, error) {
	file, err := s.suiteFile(in.Suite)
	if errors.Is(err, werk.ErrNotFound) {
		file, err = path.Join("evals", in.Suite+".yaml"), change.CheckName(in.Suite)
	}
	if err != nil {
		return change.Outcome{}, err
	}
	edit := func(data []byte, text string) ([]byte, int, error) {
		cases, _ := eval.CasesIn(file, data) // AppendCase reports a mistake
		data, err := eval.AppendCase(file, data, eval.Subject{Agent: in.Body.Agent}, text)
		return data, len(cases), err
	}
	return s.changeSuite(ctx, in.ChangeParams, file, in.Body.WrittenCase, edit)
}

// changeCase finds its case by text and not by position, so that colleagues may change other cases meanwhile.
func (s *Server) changeCase(ctx context.Context, in *caseChangeInput) (change.Outcome, error) {
	file, err := s.suiteFile(in.Suite)
	if err != nil {
		return change.Outcome{}, err
	}
	edit := func(data []byte, text string) ([]byte, int, error) {
		cases, err := eval.CasesIn(file, data)
		if err != nil {
			return nil, 0, err
		}
		for at, c := range cases {
			if c.Text != in.Body.Before {
				continue
			}
			if text == "" {
				data, err = eval.DeleteCase(file, data, at)
				return data, -1, err
			}
			data, err = eval.ReplaceCase(file, data, at, text)
			return data, at, err
		}
		return nil, 0, yamledit.ErrConflict
	}
	return s.changeSuite(ctx, in.ChangeParams, file, in.Body.WrittenCase, edit)
}

// changeSuite writes what edit makes of a suite's file. The case at the position that edit returns, if any,
// must fit the agent's tools; other cases need not, so that they can be mended one by one.
func (s *Server) changeSuite(
	ctx context.Context, params ChangeParams, file string, c WrittenCase,
	edit func(suite []byte, text string) ([]byte, int, error),
) (change.Outcome, error) {
	text, uploads, err := s.withUploads(ctx, c)
	if err != nil {
		return change.Outcome{}, err
	}
	return s.applyChange(ctx, params, change.Request{Build: func(set *change.Set) error {
		data, err := set.ReadBytes(file)
		if err != nil {
			return err
		}
		data, written, err := edit(data, text)
		if err == nil && written >= 0 {
			err = s.checkCase(ctx, file, data, written, uploads)
		}
		if err != nil {
			return s.rejected(err)
		}
		for name, content := range uploads {
			if err := set.Attach(path.Join("evals", name), content); err != nil {
				return err
			}
		}
		return set.Write(file, string(data))
	}})
}

func (s *Server) checkCase(ctx context.Context, file string, data []byte, at int, uploads map[string][]byte) error {
	suite, err := eval.ParseSuite(filepath.Join(s.Folder.Project().Dir, file), data)
	if err != nil {
		return nil // The mistake is in another case: this one was read when it was written.
	}
	suite.Cases = suite.Cases[at : at+1]
	supply(&suite.Cases[0], uploads)
	return s.Evals.CheckSuite(ctx, s.Folder.Project(), suite)
}
