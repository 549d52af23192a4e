// Package livecheck tries what werk relies on with a few cheap requests to a
// real model. It talks to the model directly, so no tool can run.
package livecheck

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/werk/werk"
)

// An Agent is what one agent's first request holds.
type Agent struct {
	Name         string
	Instructions string
	Tools        []werk.Definition
}

// Status is how a check ended.
type Status string

// The ways in which a check ends.
const (
	Worked  Status = "ok"
	Refused Status = "refused"
	// Unproven means that the requests were accepted, but the replies do not show that the feature works.
	Unproven Status = "unproven"
	Skipped  Status = "skipped"
)

// A Finding is the outcome of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

// A Report is what one model did.
type Report struct {
	Model    string     `json:"model"`
	Findings []Finding  `json:"findings"`
	Requests int        `json:"requests"`
	Usage    werk.Usage `json:"usage"`
}

// Failed reports whether anything was refused.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == Refused })
}

const (
	probeRequests = 6
	// A probe's reply is a few words, but thinking counts toward its limit.
	probeTokens = 2000
	// An agent's own request only has to be accepted, so its reply may be cut off.
	acceptanceTokens = 16
	busyAttempts     = 3
)

// MaxCost is about the most that [Run] can cost, in US dollars.
func MaxCost(model werk.Model, agents []Agent) float64 {
	const bytesPerToken, probeBytes, longCacheWriteFactor = 3, 3000, 2
	info := model.Info()
	size := probeRequests * (len(probeInstructions(info)) + probeBytes)
	for _, agent := range agents {
		size += len(agent.Instructions)
		for _, tool := range agent.Tools {
			size += tool.Tokens() * 4
		}
	}
	return info.Price.Cost(werk.Usage{InputTokens: longCacheWriteFactor * size / bytesPerToken}) +
		info.Price.Cost(werk.Usage{OutputTokens: probeRequests*probeTokens + len(agents)*acceptanceTokens})
}

type checker struct {
	model  werk.Model
	info   werk.ModelInfo // before anything was refused
	report *Report
	// dropped holds the features that were refused, and that the model then went on without.
	dropped map[werk.Feature]bool
}

// Run checks a model with the agents that use it. If it does not answer at all, the report says only that.
func Run(ctx context.Context, model werk.Model, agents []Agent) *Report {
	c := &checker{model: model, info: model.Info(), dropped: map[werk.Feature]bool{}}
	c.report = &Report{Model: c.info.Name}
	if !c.toolLoop(ctx) {
		return c.report
	}
	c.deferredTool(ctx)
	c.image(ctx)
	c.typedAnswer(ctx)
	for _, agent := range agents {
		c.definitions(ctx, agent)
	}
	return c.report
}

func (c *checker) note(check string, status Status, detail string) {
	c.report.Findings = append(c.report.Findings, Finding{Check: check, Status: status, Detail: detail})
}

// judge notes a check whose requests were accepted.
func (c *checker) judge(check string, worked bool, otherwise string) {
	if worked {
		c.note(check, Worked, "")
	} else {
		c.note(check, Unproven, otherwise)
	}
}

// refuse notes a failed request, with the remedy for its kind of failure or else the given one.
func (c *checker) refuse(check string, err error, remedy string) {
	if failure, ok := errors.AsType[*werk.ModelError](err); ok {
		remedy = cmp.Or(generalRemedy(failure), remedy)
	}
	c.report.Findings = append(c.report.Findings, Finding{check, Refused, err.Error(), remedy})
}

func generalRemedy(failure *werk.ModelError) string {
	switch {
	case failure.Remedy == werk.TryAgain:
		return "The server is busy or out of reach. Check its address and try again; a fallback covers outages."
	case failure.Remedy == werk.Shorten:
		return "The request does not fit the window. Give the model a larger one, or lower limits.tool_tokens."
	case failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden:
		return "Check the key, and that its account may use this model."
	case failure.Status == http.StatusPaymentRequired || failure.Status == http.StatusTooManyRequests:
		return "Check the account's credit and its spend limits."
	}
	return ""
}

// features words the optional features, and what a run loses without each.
var features = map[werk.Feature]struct{ check, loss string }{
	werk.FeatureExamples:  {"input examples", "Examples then go into the tools' descriptions."},
	werk.FeatureDeferred:  {"a deferred tool", "Each tool that is found then resets the cache."},
	werk.FeatureNotes:     {"notes before a call", "Approvers may then not see why a call is made."},
	werk.FeatureOutput:    {"structured output", "A typed answer is still validated and corrected."},
	werk.FeatureReasoning: {"carried reasoning", "Each step then reasons afresh."},
}

// ask sends a prompt. As the loop does, it goes on without a refused feature and waits for a busy server.
func (c *checker) ask(ctx context.Context, prompt *werk.Prompt) (*werk.Reply, error) {
	for attempt := 1; ; {
		c.report.Requests++
		reply, err := c.model.Generate(ctx, prompt, func(string) {})
		if err == nil {
			c.charge(reply.Usage)
			return reply, nil
		}
		failure, ok := errors.AsType[*werk.ModelError](err)
		if !ok {
			return nil, err
		}
		c.charge(failure.Usage)
		switch {
		case failure.Remedy == werk.DropFeature && !c.dropped[failure.Feature]:
			c.dropped[failure.Feature] = true
			feature := features[failure.Feature]
			c.refuse(feature.check, err, "werk goes on without this. "+feature.loss+
				" If a gateway is in between, let it pass the field on.")
		case failure.Remedy == werk.TryAgain && attempt < busyAttempts:
			attempt++
			select {
			case <-time.After(min(cmp.Or(failure.After, time.Second), time.Minute)):
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		default:
			return nil, err
		}
	}
}

func (c *checker) charge(usage werk.Usage) {
	usage.CostUSD = cmp.Or(usage.CostUSD, c.info.Price.Cost(usage))
	c.report.Usage.Add(usage)
}
