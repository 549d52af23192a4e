package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/reason"
)

const (
	// parkLimit is how long a server's open call is kept while a person thinks.
	parkLimit = time.Hour
	// maxRounds bounds how often a server may ask for a call to be made again.
	maxRounds = 20
)

// A flight is a tools/call request that is under way. It can outlive the entry
// into the tool that started it, since a server may ask a question meanwhile.
type flight struct {
	conn      *connection
	exchange  *exchange
	cancel    context.CancelFunc
	progress  chan string
	questions chan *elicitation
	asking    atomic.Pointer[elicitation] // set while it is parked
	done      chan struct{}
	response  response // set before done is closed
}

func (conn *connection) launch(life context.Context, params sdk.CallToolParams) *flight {
	ctx, cancel := context.WithCancel(life)
	ctx, e := withExchange(ctx)
	f := &flight{
		conn: conn, exchange: e, cancel: cancel,
		progress: make(chan string, 8), questions: make(chan *elicitation), done: make(chan struct{}),
	}
	token := rand.Text()
	params.Meta = sdk.Meta{"progressToken": token}
	conn.mu.Lock()
	conn.flights[token] = f
	conn.mu.Unlock()
	go func() {
		_, err := conn.session.CallTool(ctx, &params)
		f.response = e.response(err)
		conn.mu.Lock()
		delete(conn.flights, token)
		conn.mu.Unlock()
		close(f.done)
		// Ending the request at once would cost an HTTP server's kept connection.
		time.AfterFunc(time.Second, cancel)
	}()
	return f
}

// abandon ends a parked flight, and tells the server that no answer will come.
func (f *flight) abandon() {
	f.asking.Load().reply <- nil
	select {
	case <-f.done:
	case <-time.After(5 * time.Second):
	}
	f.cancel()
}

// An invocation is one entry into a tool.
type invocation struct {
	client *Client
	call   *werk.Call
	tool   string
	reads  bool
	// replay holds the answers that a repeated call gives again without asking.
	replay []werk.Request
}

func (in *invocation) run(ctx context.Context) (werk.Result, error) {
	params := sdk.CallToolParams{Name: in.tool, Arguments: in.call.Input}
	answers := in.call.Answers()
	var f *flight
	if parked, ok := in.client.parked.LoadAndDelete(in.call.Key); ok && len(answers) > 0 {
		f = parked.(*flight)
		question := f.asking.Swap(nil)
		question.reply <- elicitResult(answers[len(answers)-1])
	} else if len(answers) > 0 {
		var pending round
		_ = json.Unmarshal(answers[len(answers)-1].Question.State, &pending) // an older server's question has no state
		switch {
		case pending.Requests != nil:
			if err := pending.complete(in.client.name, answers, &params); err != nil {
				return werk.Result{}, err
			}
		case in.reads:
			in.replay = answers
		default:
			return werk.Result{}, werk.Unknown(errors.New(in.lostAnswer()))
		}
	} else if !in.reads {
		in.replay = in.undelivered()
	}
	for number := len(answers); number < maxRounds; number++ {
		result, err := in.exchange(ctx, params, f)
		if err != nil {
			return werk.Result{}, err
		}
		if result.Type != "input_required" && result.InputRequests == nil {
			return result.convert(ctx, in.call)
		}
		pending := round{After: len(answers), State: result.RequestState, Requests: result.InputRequests}
		if err := pending.complete(in.client.name, answers, &params); err != nil {
			return werk.Result{}, err
		}
		f = nil
	}
	return werk.Result{}, werk.NotDone(fmt.Errorf("the server still asks for more after %d rounds", maxRounds))
}

// exchange sends the request, unless f is already under way, and returns the
// server's result. It sends it a second time only if that is known to be safe.
func (in *invocation) exchange(ctx context.Context, params sdk.CallToolParams, f *flight) (*callResult, error) {
	for retried := false; ; retried, f = true, nil {
		if f == nil {
			conn, err := in.client.connectToCall(ctx)
			if err != nil {
				err = fmt.Errorf("MCP server %s cannot be reached: %w", in.client.name, err)
				return nil, werk.NotDone(reason.Default(err, "unreachable"))
			}
			if !in.reads {
				// Connecting takes time, in which another process may have taken the run over.
				if err := in.call.MayAct(); err != nil {
					return nil, err
				}
			}
			f = conn.launch(in.client.life, params)
		}
		if err := in.await(ctx, f); err != nil {
			return nil, err
		}
		answer := f.response
		if answer.Result != nil {
			result := &callResult{}
			if err := json.Unmarshal(answer.Result, result); err != nil {
				return nil, werk.Unknown(fmt.Errorf("the server's result cannot be read: %w", err))
			}
			return result, nil
		}
		if answer.Error != nil {
			return nil, withOutcome(fmt.Errorf("MCP server %s: %w", in.client.name, answer.Error), answer.Error.Code)
		}
		if ctx.Err() == nil {
			f.conn.retire()
			if !retried && (in.reads || !answer.delivered) && !errors.Is(answer.lost, errTooLarge) {
				continue
			}
		}
		err := fmt.Errorf("MCP server %s gave no result: %w", in.client.name, plain(answer.lost))
		if answer.delivered || ctx.Err() != nil {
			return nil, werk.Unknown(err)
		}
		return nil, werk.NotDone(err)
	}
}

// await returns when the flight has ended, or with the question that parks it.
func (in *invocation) await(ctx context.Context, f *flight) error {
	for {
		select {
		case <-f.done:
			return nil
		case <-ctx.Done():
			f.conn.suspect.Store(true)
			f.cancel()
			<-f.done
			return nil
		case text := <-f.progress:
			in.call.Progress(f.exchange.hidden(text))
		case e := <-f.questions:
			question := e.question(in.client.name)
			question.Text = f.exchange.hidden(question.Text)
			i := slices.IndexFunc(in.replay, func(r werk.Request) bool { return r.Question.Text == question.Text })
			if i >= 0 {
				e.reply <- elicitResult(in.replay[i])
				in.replay = slices.Delete(in.replay, i, i+1)
				continue
			}
			f.asking.Store(e)
			parked, key := &in.client.parked, in.call.Key
			parked.Store(key, f)
			time.AfterFunc(parkLimit, func() {
				if f.asking.Load() == e && parked.CompareAndDelete(key, f) {
					f.abandon()
				}
			})
			return werk.Ask(question)
		}
	}
}
