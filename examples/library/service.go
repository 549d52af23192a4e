package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal"
	"github.com/werk/werk/journal/sqlite"
)

type service struct {
	store  *journal.Store
	runner *werk.Runner
}

// clerk stands for whoever the service's own login has identified.
var clerk = werk.User{ID: "clerk"}

func open(ctx context.Context, path string, model werk.Model) (*service, error) {
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	agent := &werk.Agent{
		Name: "shop", Model: model, Instructions: "You help the shop's staff with orders.", Tools: tools(store.DB()),
	}
	runner := werk.NewRunner(werk.Config{Agents: werk.Agents(agent), Journal: store})
	_, err = store.DB().ExecContext(ctx, schema)
	return &service{store, runner}, errors.Join(err, agent.Check())
}

// carryOn takes up the runs that a crash, a lost client or a deadline has left.
func (s *service) carryOn(ctx context.Context) {
	for range time.Tick(5 * time.Second) {
		due, err := s.store.Runs(ctx, werk.RunFilter{Due: true})
		for _, run := range due {
			_, failure := s.runner.Advance(ctx, run.ID)
			err = errors.Join(err, failure)
		}
		if err != nil {
			log.Print(err)
		}
	}
}

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /ask", s.advancing(func(r *http.Request) (string, error) {
		message, err := io.ReadAll(io.LimitReader(r.Body, werk.MaxMessageBytes+1))
		if err != nil {
			return "", err
		}
		run, err := s.runner.Start(r.Context(),
			werk.Task{Message: string(message), User: clerk, Thread: r.URL.Query().Get("thread")})
		return run.ID, err
	}))
	mux.Handle("POST /requests/{id}/{verdict}", s.advancing(func(r *http.Request) (string, error) {
		request, err := s.runner.Decide(r.Context(), r.PathValue("id"),
			werk.Decision{Verdict: werk.Verdict(r.PathValue("verdict")), By: clerk})
		return request.Root, err
	}))
	return http.NewCrossOriginProtection().Handler(mux)
}

// advancing answers with a run once it has ended or waits for a person.
func (s *service) advancing(wake func(*http.Request) (run string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var summary werk.Summary
		run, err := wake(r)
		if err == nil {
			summary, err = s.runner.Resume(r.Context(), run)
		}
		switch {
		case err == nil:
			_ = json.NewEncoder(w).Encode(summary)
		case errors.Is(err, werk.ErrDecided), errors.Is(err, werk.ErrBusy):
			http.Error(w, err.Error(), http.StatusConflict)
		case errors.Is(err, werk.ErrInvalid), errors.Is(err, werk.ErrNotFound):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			log.Print(err)
			http.Error(w, "something went wrong", http.StatusInternalServerError)
		}
	}
}
