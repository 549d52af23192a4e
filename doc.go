// Package werk runs agents that do real work through tools.
//
// An [Agent] is a [Model], instructions and a list of [Tool] values.
// [Agent.Run] answers one message in memory. A [Runner] does the same on a
// [Journal], so that a run can wait for an approval for days and outlive the
// process.
//
// Every call passes one gate: it must be granted and valid, its lookups must
// hold, and a write needs a person's yes. A write's start is in the journal
// before it runs, and it is never run a second time.
package werk
