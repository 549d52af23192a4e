import { expect, test } from "vitest";
import type { Event, Request } from "../api/journal";
import { noUsage } from "../api/usage";
import { visibleCalls } from "../calls/CallGroup";
import { callState } from "../calls/state";
import { latestTodos } from "../calls/Todos";
import { filesOf, openRequests, takesWords, Transcript } from "./transcript";

/** Folds events, which belong to the run "root" and are numbered in order unless they say otherwise. */
function fold(...events: object[]) {
  const transcript = new Transcript();
  const apply = (...more: object[]) =>
    more.forEach((e) => transcript.apply({ run: "root", seq: transcript.seq + 1, ...e } as Event));
  apply({ type: "run_started", text: "Hi", start: { agent: "office" } }, ...events);
  return { transcript, root: transcript.roots[0]!, apply };
}

const reply = (blocks: object[], more = {}) => ({ type: "reply", reply: { blocks, ...more } });
const calls = (...ids: string[]) => reply(ids.map((id) => ({ type: "call", id, name: "tool", input: {} })));
const delta = (text: string) => ({ type: "delta", seq: 0, text });
const ended = (call: string, status: string) => ({ type: "call_ended", call, outcome: { status } });
const opened = (call: string, kind: Request["kind"]) => ({
  type: "request_opened",
  call,
  request: { id: `req_${call}`, kind },
});
const decided = (call: string, decision: string) => ({
  type: "request_decided",
  call,
  decision: { request: `req_${call}`, decision },
});

test("an event that arrives twice counts once", () => {
  const said = { ...reply([{ type: "text", text: "Hello" }]), seq: 2, usage: { ...noUsage, cost_usd: 1 } };
  const { transcript, root } = fold(said, said);
  expect(root.parts).toEqual([{ kind: "text", text: "Hello" }]);
  expect(transcript.usage.cost_usd).toBe(1);
});

test.for([
  ["a retry", { type: "retry" }],
  ["a discarded reply", reply([{ type: "text", text: "Half" }], { discarded: true })],
  ["an answer that goes back for correction", reply([{ type: "text", text: "Half" }], { mistakes: ["/: no"] })],
  ["the run's end", { type: "run_ended", end: { status: "cancelled" } }],
] as const)("%s voids the draft", ([, event]) => {
  const { root, apply } = fold(delta("Ha"), delta("lf"));
  expect(root.draft).toBe("Half");
  apply(event);
  expect([root.draft, root.parts]).toEqual(["", []]);
});

test("a summary, a change of model and a note that came as thinking are shown", () => {
  const summaries = ["Net.", "Always net."].map((text) => ({ type: "summary", text }));
  const thoughts = reply([{ type: "thinking" }, { type: "thinking", text: "I look it up." }]);
  const { root } = fold(...summaries, { type: "fallback", text: "b takes over." }, thoughts);
  expect(root.parts).toEqual([
    { kind: "summary", text: "Always net." },
    { kind: "warning", text: "b takes over." },
    { kind: "text", text: "I look it up." },
  ]);
});

test("a child's request, cost and changes reach the runs above it", () => {
  const { root, apply } = fold(calls("a", "b"), {
    type: "run_started",
    run: "child",
    start: { parent: "root", parent_call: "a" },
  });
  const [a, b] = [...root.calls.values()];
  apply(
    { ...calls("a"), run: "child", usage: { ...noUsage, cost_usd: 2 } },
    { ...opened("a", "approval"), run: "child" },
    { type: "run_waiting" },
  );
  expect([callState(a!), root.status, root.usage.cost_usd]).toEqual(["waiting", "waiting", 2]);
  expect(openRequests(root).map((request) => request.id)).toEqual(["req_a"]);
  expect([a!.version > 0, b!.version]).toEqual([true, 0]);

  apply({ ...decided("a", "approve"), run: "child" });
  expect([root.status, root.waiting, openRequests(root)]).toEqual(["running", 0, []]);
});

test("an unknown outcome stays open after a cancel, until a person decides", () => {
  const { root, apply } = fold(calls("a"), opened("a", "unknown_outcome"), ended("a", "unknown"), {
    type: "run_ended",
    end: { status: "cancelled" },
  });
  const call = root.calls.get("a")!;
  expect(callState(call)).toBe("unknown");
  apply(decided("a", "approve"));
  expect([callState(call), root.status]).toEqual(["done", "cancelled"]);
});

test("of many calls, approvals, failures and the latest stay in sight", () => {
  const ids = Array.from({ length: 100 }, (_, i) => `c${i}`);
  const outcomes = ids.map((id) =>
    id === "c20" ? opened(id, "approval") : ended(id, id === "c7" ? "failed" : "done"),
  );
  const all = [...fold(calls(...ids), ...outcomes).root.calls.values()];
  expect(visibleCalls(all, 0).map((call) => call.id)).toEqual(["c7", "c20", "c97", "c98", "c99"]);
  expect(visibleCalls(all, 100)).toHaveLength(100);
});

const made = (call: string, id: string) => ({
  type: "call_ended",
  call,
  outcome: { status: "done", files: [{ id, name: "x.csv" }] },
});
const message = (run: string) => ({ type: "run_started", run, start: { agent: "office" } });

test("a sub-agent's file belongs to its card, and a link means the file as it was at that message", () => {
  const { transcript, root, apply } = fold(calls("a"));
  apply({ type: "run_started", run: "child", start: { parent: "root", parent_call: "a" } });
  apply({ ...calls("b"), run: "child" }, { ...made("b", "first"), run: "child" }, ended("a", "done"));
  apply(message("next"), { ...calls("c"), run: "next" }, { ...made("c", "second"), run: "next" });
  expect(filesOf(root.calls.get("a")!).map((file) => file.id)).toEqual(["first"]);
  expect(transcript.roots.map((run) => transcript.fileAt(run, "/out/x.csv")?.id)).toEqual(["first", "second"]);
  expect(transcript.fileAt(root, "/out/y.csv")).toBeUndefined();
});

test("a source that may be cut short knows the event that has all of it", () => {
  const outcome = { status: "done", sources: [{ n: 1, title: "Handbook" }], rest: { file: "f", bytes: 1e6 } };
  const { transcript, root } = fold(calls("a"), { type: "call_ended", call: "a", outcome });
  expect([transcript.shortenedIn.get(1), root.calls.get("a")?.outcomeSeq]).toEqual([3, 3]);
});

test("a plan that was stopped goes with the next message", () => {
  const outcome = { status: "done", value: { todos: [{ title: "Look", status: "pending" }] } };
  const { transcript, apply } = fold(calls("a"), { type: "call_ended", call: "a", family: "todos", outcome });
  apply({ type: "run_ended", end: { status: "cancelled" } });
  expect(latestTodos(transcript)).toHaveLength(1);
  apply(message("next"));
  expect(latestTodos(transcript)).toBeUndefined();
});

test("a plan that is too large for its event still shows", () => {
  const outcome = { status: "done", rest: { file: "f", bytes: 1e5 } };
  const { transcript, root } = fold(calls("a"), { type: "call_ended", call: "a", family: "todos", outcome });
  Object.assign(root.calls.get("a") ?? {}, { input: { todos: [{ title: "Look", status: "pending" }] } });
  expect(latestTodos(transcript)).toHaveLength(1);
});

test("a message answers only a question that takes free text", () => {
  const questions = [{}, { choices: ["a"], other: true }, { choices: ["a"] }, { form: {} }];
  expect(questions.map((question) => takesWords({ question } as Request))).toEqual([true, true, false, false]);
});
