//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/werk/werk"
	"github.com/werk/werk/journal/sqlite"
	"github.com/werk/werk/tools/programs"
	"github.com/werk/werk/werktest"
)

type item struct {
	N int `json:"n"`
}

// playWerk is werk as a contender. In the job "wait", one approval stands in the middle of the reads.
func playWerk(storage, job, calls string) {
	ctx := context.Background()
	act := werk.NewTool("act", "Acts on one item.", werk.Write, func(_ context.Context, in item) (item, error) {
		fmt.Println("acted", in.N)
		if job == "kill" && in.N == 2 {
			time.Sleep(time.Minute)
		}
		return in, nil
	})
	act.Approval.Waived = job != "approvals"
	if job == "reads" || job == "wait" {
		act.Effect = werk.Read
	}
	pause := werk.NewTool("pause", "Waits for a yes.", werk.Write, func(context.Context, struct{}) (string, error) {
		return "", nil
	})

	size := "100"
	model := &werktest.Model{Respond: func(_ context.Context, prompt *werk.Prompt) (werk.Reply, error) {
		if last := prompt.Messages[len(prompt.Messages)-1].Blocks[0]; last.Type == werk.BlockResult {
			fmt.Printf("told %q\n", last.Text)
			return werktest.Say("Done."), nil
		}
		step := "sum += (await tools.act({n})).n"
		if job == "wait" {
			step = fmt.Sprintf("{ %s; if (n === %s / 2) await tools.pause() }", step, size)
		}
		code := fmt.Sprintf("let sum = 0; for (let n = 0; n < %s; n++) %s; return sum", size, step)
		return werktest.Call(programs.Name, fmt.Sprintf(`{"code":%q}`, code)), nil
	}}
	config := werk.Config{Agents: werk.Agents(&werk.Agent{Model: model, Tools: []werk.Tool{programs.Tool(), act, pause}})}
	if storage == "sqlite" {
		config.Journal = must(sqlite.Open(ctx, "werk.db"))
	}
	runner := werk.NewRunner(config)

	if job == "reads" || job == "writes" || job == "wait" {
		finish(ctx, runner, "warm-up")
	}
	fmt.Println("ready")
	input := bufio.NewReader(os.Stdin)
	must(input.ReadString('\n'))
	size = calls
	finish(ctx, runner, "job")
	fmt.Println("done")
	must(io.Copy(io.Discard, input))
}

// finish starts the run with this key, or finds it again, and says yes to all that it asks.
func finish(ctx context.Context, runner *werk.Runner, key string) {
	id := must(runner.Start(ctx, werk.Task{Message: "Go.", Key: key})).ID
	for {
		summary, err := runner.Advance(ctx, id)
		if errors.Is(err, werk.ErrLeased) { // The lease of the process that was killed has yet to run out.
			time.Sleep(100 * time.Millisecond)
			continue
		}
		must(0, err)
		if summary.Status != werk.Waiting {
			return
		}
		fmt.Println("round", len(summary.Pending))
		for _, request := range summary.Pending {
			if request.Kind == werk.KindUnknownOutcome {
				fmt.Println("asked whether it happened")
			}
			must(runner.Decide(ctx, request.ID, werk.Decision{Verdict: werk.Approve}))
		}
	}
}
