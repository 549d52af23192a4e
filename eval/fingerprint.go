package eval

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/werk/werk"
)

// Fingerprint returns the fingerprint that the result of Run will have for these arguments.
func Fingerprint(agent *werk.Agent, suite *Suite, options Options) string {
	return fingerprint(agent, suite, options)
}

// fingerprint changes with all that a sample depends on. What a suite does not
// use adds nothing to it, so that stored results stay comparable.
func fingerprint(agent *werk.Agent, suite *Suite, options Options) string {
	h := sha256.New()
	e := json.NewEncoder(h)
	write := func(values ...any) { _ = e.Encode(values) } // a hash takes every write
	write(agent.Name, modelsOf(agent, suite), agent.Instructions, agent.Limits, suite.Steps, options.User)
	if options.Grader != nil {
		write(options.Grader.Info().Name)
	}
	if agent.OutputSchema != nil || agent.Plan != nil {
		write(agent.OutputSchema, suite.Plan.Origin, suite.Plan.Version)
	}
	for _, tool := range agent.Tools {
		write(tool.Definition, tool.Effect, tool.Internal)
	}
	for _, other := range suite.Plan.Agents {
		write(other.Name, other.Instructions, other.OutputSchema)
		for _, tool := range other.Tools {
			write(tool.Definition)
		}
	}
	sums := map[string][sha256.Size]byte{}
	for _, c := range suite.Cases {
		calls := c.callsFor(agent.Name)
		write(c.Before, c.Ask, calls, c.AnyCalls, c.Ordered, c.Answer, c.Today, c.Results, c.Tools)
		for _, call := range calls {
			write(call.Result)
			if call.Error != "" {
				write(call.Error)
			}
		}
		more := writtenCase{
			Input: c.Input, May: c.May, Never: c.Never, Output: c.Output, OutputSchema: c.OutputSchema, Ends: c.Ends,
		}
		if text := show(more); text != "{}" {
			write(text)
		}
		for _, file := range c.files() {
			if _, known := sums[file.Path]; !known || file.Data != nil {
				data, _ := suite.read(file) // The check of the suite names a file that cannot be read.
				sums[file.Path] = sha256.Sum256(data)
			}
			write(file.Path, file.Before, sums[file.Path])
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}
