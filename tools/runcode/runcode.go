// Package runcode gives an agent run_code: Python, Node and shell scripts in a
// sandbox with no network and no host files. It needs Linux and bubblewrap;
// elsewhere each call fails and says so.
package runcode

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/sandbox"
)

const (
	toolName   = "run_code"
	inDir      = "/in"
	resultsDir = "/in/results"
	outDir     = "/out"
)

// ErrUnavailable is in the error of [Policy.Probe] when no language can run,
// because the sandbox does not work on this machine.
var ErrUnavailable = sandbox.ErrUnavailable

// slots bounds the sandboxes of the whole process, and so the memory that they take together.
var slots = make(chan struct{}, max(4, runtime.GOMAXPROCS(0)))

type input struct {
	Language Language `json:"language"`
	Code     string   `json:"code"`
	Unpack   []string `json:"unpack"`
}

// value is a call's structured result.
type value struct {
	ExitCode int           `json:"exit_code"`
	Stdout   string        `json:"stdout"`
	Stderr   string        `json:"stderr"`
	Limit    sandbox.Limit `json:"limit,omitempty"`
	Notes    []string      `json:"notes,omitempty"`
	Folder   string        `json:"folder,omitempty"` // the stored changes to the working folder
}

// Tool returns run_code under a policy. It starts nothing; [Policy.Probe] says
// whether code can run here.
func Tool(policy Policy) (werk.Tool, error) {
	if err := policy.Check(); err != nil {
		return werk.Tool{}, fmt.Errorf("%w: run_code: %w", werk.ErrConfig, err)
	}
	policy = policy.WithDefaults()
	tool := werk.Tool{
		Definition: policy.definition(), Effect: werk.Read, Family: toolName, Approval: policy.Approval,
		ResultFile: resultFile,
		Untimed:    true,                // the policy's timeout starts when the code does
		Public:     true, Trusted: true, // code sees only what the thread already holds
		Run: werk.Typed(policy.run),
	}
	if policy.Approval.Always {
		tool.Describe = werk.Typed(func(_ context.Context, in input) (werk.Action, error) {
			return werk.Action{Title: fmt.Sprintf("Run %s code in the sandbox", in.Language), Body: in.Code}, nil
		})
	}
	return tool, nil
}

func (p Policy) definition() werk.Definition {
	const mostPackages = 40
	description := "Runs a script in a sandbox with no network and returns what it prints. " +
		"Use it to calculate, to analyse data or to make charts and files. " +
		"Do not use it to reach the web or to install packages. " +
		"Attachments are in /in, and earlier tool results in /in/results. Files written to /out go to the user. " +
		"Other files in the current folder last for later calls; variables do not, " +
		"and calls in one reply do not see each other's files. " +
		"It does not return values that are not printed. " +
		fmt.Sprintf("Limits: %s, %s of memory.", p.Timeout, sandbox.FormatSize(p.Memory))
	for _, language := range p.Languages {
		if names := p.packages(language); len(names) > 0 {
			names = names[:min(len(names), mostPackages)]
			description += fmt.Sprintf(" Packages for %s: %s.", language, strings.Join(names, ", "))
		}
	}
	unpack := ""
	if p.Unpack != nil {
		unpack = unpackProperty
	}
	languages, _ := json.Marshal(p.Languages)
	return werk.Definition{Name: toolName, Description: description, InputSchema: json.RawMessage(`{"type":"object","properties":{` +
		`"language":{"type":"string","enum":` + string(languages) + `,"description":"The language of the script."},` +
		`"code":{"type":"string","minLength":1,"description":"The whole script. It must print its results."}` + unpack + `},` +
		`"required":["language","code"],"additionalProperties":false}`)}
}

func (p Policy) run(ctx context.Context, in input) (werk.Result, error) {
	call := werk.CallFrom(ctx)
	job, err := p.job(in.Language, in.Code)
	if err != nil {
		return werk.Result{}, fmt.Errorf("nothing ran: %w", err)
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return werk.Result{}, ctx.Err()
	}

	room := max(p.Disk, p.Memory)
	events := call.History()
	inputs, err := loadInputs(ctx, call, events, room)
	if err != nil {
		return werk.Result{}, fmt.Errorf("nothing ran: an attachment or a result cannot be read: %w", err)
	}
	if err := inputs.addUnpacked(ctx, call, in.Unpack, p.Unpack); err != nil {
		return werk.Result{}, fmt.Errorf("nothing ran: %w", err)
	}
	before, err := loadFolder(ctx, call, events)
	if err != nil {
		return werk.Result{}, fmt.Errorf("nothing ran: the working folder cannot be read: %w", err)
	}
	job.Files = slices.Concat(job.Files, inputs.files, before, []sandbox.File{{Path: outDir, Mode: fs.ModeDir | 0o755}})
	job.Collect = []string{sandbox.Home, outDir}
	if zone := call.Now.Location().String(); zone != "Local" {
		job.Env = append(job.Env, "TZ="+zone)
	}
	ran, err := sandbox.Run(ctx, job)
	if err != nil {
		return werk.Result{}, fmt.Errorf("nothing ran: %w", err)
	}

	v := value{ExitCode: ran.ExitCode, Stdout: printable(ran.Stdout), Stderr: printable(ran.Stderr), Limit: ran.Limit}
	if len(inputs.leftOut) > 0 {
		const missing = "Missing from /in, which holds %s: %s"
		v.Notes = append(v.Notes, fmt.Sprintf(missing, sandbox.FormatSize(room), someOf(inputs.leftOut)))
	}
	var result werk.Result
	if ran.Limit == sandbox.Disk {
		v.Notes = append(v.Notes, "This call's files were discarded; the working folder is as it was before.")
	} else {
		result, err = keep(ctx, call, events[len(events)-1].Seq, before, ran, &v)
	}
	if err != nil {
		return werk.Result{Text: v.text()}, fmt.Errorf("the code ran, but its files cannot be stored: %w", err)
	}
	if ran.ExitCode != 0 && strings.Contains(v.Stderr, "No such file") {
		v.Notes = append(v.Notes, inputs.list())
	}
	result.Text = v.text()
	result.Value, err = json.Marshal(v)
	if err == nil && ran.Limit != "" {
		err = p.reached(ran.Limit)
	} else if err == nil && ran.ExitCode != 0 {
		//nolint:staticcheck // a sentence for the model
		err = fmt.Errorf("The code failed with exit code %d.", ran.ExitCode)
	}
	return result, err
}

// keep stores what a call left in the working folder and in /out.
func keep(
	ctx context.Context, call *werk.Call, saw int64, before []sandbox.File, ran sandbox.Result, v *value,
) (result werk.Result, err error) {
	var after, out []sandbox.File
	for _, file := range ran.Files {
		if strings.HasPrefix(file.Path, outDir+"/") {
			out = append(out, file)
		} else {
			after = append(after, file)
		}
	}
	if len(ran.Skipped) > 0 {
		const skipped = "Not kept, being special files, nested too deeply or not named in UTF-8: "
		v.Notes = append(v.Notes, skipped+someOf(ran.Skipped))
	}
	if names := conflicts(after); len(names) > 0 {
		const advice = "Calls side by side wrote the same file. Merge or delete the other version: "
		v.Notes = append(v.Notes, advice+someOf(names))
	}
	v.Folder, err = saveFolder(ctx, call, saw, before, after)
	if err != nil {
		return result, err
	}
	result, notes, err := downloads(ctx, call, out)
	v.Notes = append(v.Notes, notes...)
	return result, err
}

// text puts first what a model must not miss when a long result is cut.
func (v value) text() string {
	const tailBytes = 2000
	parts := slices.Clone(v.Notes)
	stderr := strings.TrimSpace(v.Stderr)
	if len(v.Stdout)+len(stderr) > 2*tailBytes && stderr != "" {
		tail := strings.ToValidUTF8(stderr[max(len(stderr)-tailBytes, 0):], "")
		parts = append(parts, "End of standard error:\n"+tail, "Standard output:")
		if tail == stderr {
			stderr = ""
		}
	}
	if stdout := strings.TrimRight(v.Stdout, "\n"); stdout != "" {
		parts = append(parts, stdout)
	}
	if stderr != "" {
		parts = append(parts, "Standard error:\n"+stderr)
	}
	if strings.TrimSpace(v.Stdout+v.Stderr) == "" {
		parts = append(parts, "The code printed nothing.")
	}
	return strings.Join(parts, "\n")
}

func printable(output []byte) string {
	return strings.ReplaceAll(strings.ToValidUTF8(string(output), "\uFFFD"), "\x00", "\uFFFD")
}

// someOf quotes the first few names.
func someOf(names []string) string {
	const few = 10
	list := strings.Trim(fmt.Sprintf("%q", names[:min(len(names), few)]), "[]")
	if len(names) > few {
		list += fmt.Sprintf(" and %d more", len(names)-few)
	}
	return list
}
