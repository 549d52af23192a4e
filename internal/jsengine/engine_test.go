package jsengine

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

// finish runs code to its end. Each tool returns its own input, and "broken" fails.
func finish(t testing.TB, program Program) (*End, []Call, error) {
	t.Helper()
	engine, step, err := Start(t.Context(), program)
	if err != nil {
		return nil, nil, err
	}
	defer engine.Close()
	var calls []Call
	for err == nil && step.End == nil {
		results := make([]Result, len(step.Calls))
		for i, call := range step.Calls {
			results[i] = Result{Value: call.Input}
			if call.Name == "broken" {
				results[i] = Result{Status: "failed", Message: "it broke"}
			}
		}
		calls = append(calls, step.Calls...)
		step, err = engine.Resume(t.Context(), results)
	}
	return step.End, calls, err
}

func berlin(t testing.TB) time.Time {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2026, 4, 1, 0, 30, 0, 0, zone)
}

func TestValues(t *testing.T) {
	globals := `{"input":{"id":9007199254740993,"same":9007199254740993.0,"rate":0.1234567890123456789,"price":12.50,` +
		`"huge":1e400,"tiny":1e-400}}`
	for code, want := range map[string]string{
		`return 1 + 1 // a comment`: `2`,
		``:                          `null`,
		`const {id, rate, price} = await tools.echo(input); return [id, rate, price]`:            `[9007199254740993,0.1234567890123456789,12.5]`,
		"return `${input.id} ${input.rate}`":                                                     `"9007199254740993 0.1234567890123456789"`,
		`const v = await tools.echo(input); return [v.id === input.same, v.rate === input.rate]`: `[true,true]`,
		`return [String(input.huge).length, String(input.tiny).length]`:                          `[401,402]`,
		`return JSON.stringify(JSON.parse("[12345678901234567890,1.5]"))`:                        `"[12345678901234567890,1.5]"`,
		`return [sum([0.1, 0.2]), sum(["19.99", null, -20, ""]), sum([]), sum([1e-7, 1])]`:       `[0.3,-0.01,0,1.0000001]`,
		`return sum([input.id, 0.01])`:                                                           `9007199254740993.01`,
		`return [new Map([["a", new Set([1])]]), "ä\u0000😀"]`:                                    `[{"a":[1]},"ä\u0000😀"]`,
		`return {a: [tools.echo({n: 1})], b: tools.echo({n: 2})}`:                                `{"a":[{"n":1}],"b":{"n":2}}`,
		`try { await tools.broken() } catch (e) { return [e.status, e.message] }`:                `["failed","it broke"]`,
		`const p = tools.broken(); await tools.echo(); return p.catch(e => e.status)`:            `"failed"`,
		`return Promise.race([tools.echo({n: 1}), tools.echo({n: 2})])`:                          `{"n":1}`,

		`return [round(1001 * 0.035, 2), round(1.005, 2), round(-2.5), round("0.125", 2), round(1.1 * 3, 2)]`: `[35.04,1.01,-3,0.13,3.3]`,
		`return [round(input.id, 2), round(input.rate, 18), round(-0.001, 2), round(1e-9, 2)]`:                `[9007199254740993,0.123456789012345679,0,0]`,

		`return ["Zeh", "Äpfel", "Adler", "adler", "Bz", "Böhm"].sort((a, b) => a.localeCompare(b))`:          `["adler","Adler","Äpfel","Böhm","Bz","Zeh"]`,
		`return ["R-10", "R-9"].sort((a, b) => a.localeCompare(b, "de", {numeric: true}))`:                    `["R-9","R-10"]`,
		`return ["base", "accent"].map(sensitivity => "KRÜGER".localeCompare("kruger", "de", {sensitivity}))`: `[0,1]`,

		`const d = new Date(); return [d, d.getMonth(), d.getDate(), d.getTimezoneOffset()]`:                    `["2026-03-31T22:30:00.000Z",3,1,-120]`,
		`const d = new Date(); d.setDate(d.getDate() - 30); return d`:                                           `"2026-03-01T23:30:00.000Z"`,
		`return [new Date(2088, 11, 31), new Date("2026-07-01 09:00"), new Date("2026-07-01")]`:                 `["2088-12-30T23:00:00.000Z","2026-07-01T07:00:00.000Z","2026-07-01T00:00:00.000Z"]`,
		`return [String(new Date()), +new Date(String(new Date())) === Date.now(), new Date() instanceof Date]`: `["Wed Apr 01 2026 00:30:00 GMT+0200",true,true]`,
		`return [new Date("2026-01-01T10:00:00+05:00"), new Date("March 2, 2026")]`:                             `["2026-01-01T05:00:00.000Z","2026-03-01T23:00:00.000Z"]`,

		`return [typeof require, typeof fetch, typeof process, typeof std, typeof os, typeof host].join("")`: `"` + strings.Repeat("undefined", 6) + `"`,
	} {
		end, _, err := finish(t, Program{Code: code, Globals: json.RawMessage(globals), Now: berlin(t)})
		if err != nil || end.Failure != nil || string(end.Value) != want {
			t.Errorf("%s\ngave %s, want %s", code, describe(end, err), want)
		}
	}
}

func describe(end *End, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case end.Failure != nil:
		return end.Failure.Error()
	}
	return string(end.Value)
}

func TestFailuresNameTheirLine(t *testing.T) {
	for code, want := range map[string]string{
		"const a = 1;\nconst b = ;":                         "line 2: SyntaxError",
		"const a = {};\n\nreturn a.b.c":                     "line 3: TypeError",
		"await tools.echo();\nawait tools.broken()":         "line 2: CallError: it broke",
		"\ntools.broken(); return 1":                        "line 2: CallError: it broke",
		"[1].forEach(async () => {\nnothing() }); return 1": "line 2: ReferenceError",
		"\nawait tools.echo({id: tools.echo()})":            "line 2: TypeError: a promise stands",
		"\nawait tools.echo({text: `${tools.echo()}`})":     "line 2: TypeError: a promise stands",
		"await tools.echo({amount: 1 * undefined})":         "line 1: TypeError: amount is NaN",
		"await tools.echo({id: 9007199254740993})":          "line 1: RangeError: id is too large",
		"return sum([{}.amount])":                           "line 1: TypeError: sum takes numbers",
		`return sum(["1.234,50"])`:                          "line 1: TypeError: sum takes numbers",
		`return new Date("02.03.2026")`:                     "line 1: RangeError: the order of day and month",
		`return 1.5.toLocaleString("de")`:                   "line 1: TypeError: there is no Intl",
		`chart({x: "a", y: "c", rows: [{a: 1, b: 2}]})`:     "line 1: TypeError: chart: x and y name fields of the rows, which are: a, b",
		`return {mean: 0 / 0}`:                              "it ran to its end, but its value cannot be returned: mean is NaN",
		`throw "no"`:                                        `"no"`,
		`await new Promise(() => {})`:                       "Error: the program waits for a promise",
		`await import("os")`:                                "could not load module",
		"function f() { f() }\nf()":                         "line 1: InternalError: stack overflow",
	} {
		end, _, err := finish(t, Program{Code: code})
		if got := describe(end, err); !strings.Contains(got, want) {
			t.Errorf("%s\ngave %s, want %s", code, got, want)
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	codes := []string{`new ArrayBuffer(300 << 20)`}
	if !testing.Short() { // Filling the memory is slow under the race detector.
		codes = append(codes, `globalThis.a = []; for (;;) a.push("x".repeat(4000))`)
	}
	for _, code := range codes {
		end, _, err := finish(t, Program{Code: code})
		if got := describe(end, err); !strings.Contains(got, "memory") {
			t.Errorf("%s gave %s", code, got)
		}
	}
}

func TestTimeLimit(t *testing.T) {
	for _, code := range []string{
		`for (;;) try { for (;;); } catch {}`,
		`for (;;) await null`,
		`/(a+)+$/.test("a".repeat(50) + "b")`,
		`[].indexOf.call({length: 2 ** 53}, 1)`,
	} {
		_, _, err := finish(t, Program{Code: code, Time: 100 * time.Millisecond})
		if !errors.Is(err, ErrLimit) {
			t.Errorf("%s: %v", code, err)
		}
	}
}

func TestCancelEndsALoop(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, _, err := Start(ctx, Program{Code: `for (;;);`}); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
}

func TestRandomNumbersFollowTheSeed(t *testing.T) {
	draw := func(seed string) string {
		end, _, err := finish(t, Program{Code: `return [Math.random(), Math.random()]`, Seed: seed})
		return describe(end, err)
	}
	first, again, other := draw("a"), draw("a"), draw("b")
	if first != again || first == other || !strings.HasPrefix(first, "[0.") {
		t.Fatal(first, again, other)
	}
}

func TestCallsAfterTheReturnAreMadeButNotAfterAThrow(t *testing.T) {
	_, calls, _ := finish(t, Program{Code: `[1, 2].forEach(async n => { await tools.a({n}); await tools.b({n}) })`})
	if len(calls) != 4 {
		t.Errorf("after a return: %v", calls)
	}
	if _, calls, _ = finish(t, Program{Code: `tools.a(); throw new Error("stop")`}); len(calls) != 0 {
		t.Errorf("after a throw: %v", calls)
	}
}

func TestCallsThatDependOnAPendingResultAreGuessed(t *testing.T) {
	for code, want := range map[string]bool{
		`await tools.a(); await tools.b()`:                                          false,
		`const ids = []; for (const n of [1, 2]) ids.push((await tools.a({n})).id)`: false,
		`const r = await tools.a(); await tools.b({id: r.id})`:                      true,
		`const r = await tools.a(); await tools.b({r})`:                             true,
		`const r = await tools.a(); if (r.error) await tools.b()`:                   true,
		"let r; for (const n of [1, 2]) r = await tools.a({after: `${r?.id}`})":     true,
	} {
		engine, _, err := Start(t.Context(), Program{Code: code})
		if err != nil {
			t.Fatal(err)
		}
		step, err := engine.Resume(t.Context(), []Result{{Pending: true}})
		engine.Close()
		if err != nil || len(step.Calls) != 1 || step.Calls[0].Guessed != want {
			t.Errorf("%s: %+v, %v", code, step, err)
		}
	}
}

func TestLogAndCharts(t *testing.T) {
	end, _, err := finish(t, Program{Code: `
		console.log("a", 1, {b: 2n}, undefined);
		chart({type: "line", x: "m", y: "v", rows: [{m: 1, v: "2.5"}, {m: 2}]});
		for (let i = 0; i < 2000; i++) console.log("x".repeat(100))`})
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(end.Log, "a 1 {\"b\":2} undefined\n") || !strings.HasSuffix(end.Log, "100000 characters.]\n") {
		t.Errorf("log: %.100s", end.Log)
	}
	charts, _ := json.Marshal(end.Charts)
	if want := `[{"type":"line","x":"m","labels":["1","2"],"series":[{"name":"v","values":[2.5,null]}]}]`; string(charts) != want {
		t.Errorf("charts: %s", charts)
	}
}

func TestCheckRunsNothing(t *testing.T) {
	if err := Check(t.Context(), `for (;;);`); err != nil {
		t.Error(err)
	}
	failure, _ := errors.AsType[*Failure](Check(t.Context(), "\nlet a b"))
	if failure == nil || failure.Line != 2 {
		t.Errorf("%v", failure)
	}
}

func TestACrashIsAnError(t *testing.T) {
	engine, _, err := Start(t.Context(), Program{Code: `await tools.a()`})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	engine.process.kill()
	<-engine.process.exited
	if _, err := engine.Resume(t.Context(), []Result{{}}); err == nil || errors.Is(err, ErrLimit) {
		t.Fatal(err)
	}
}

// BenchmarkStart times a program's start when the spare process is ready.
func BenchmarkStart(b *testing.B) {
	now := berlin(b)
	for b.Loop() {
		b.StopTimer()
		time.Sleep(100 * time.Millisecond)
		b.StartTimer()
		if _, _, err := finish(b, Program{Code: "return 1", Now: now}); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkFirstStart times a program that must wait for its process.
func BenchmarkFirstStart(b *testing.B) {
	for b.Loop() {
		process, err := startProcess()
		if err == nil {
			_, err = process.exchange(message{Start: &start{Code: "return 1"}})
		}
		if err != nil {
			b.Fatal(err)
		}
		process.close()
	}
}

func BenchmarkThousandCalls(b *testing.B) {
	for b.Loop() {
		if _, _, err := finish(b, Program{Code: "for (let n = 0; n < 1000; n++) await tools.echo({n})"}); err != nil {
			b.Fatal(err)
		}
	}
}
