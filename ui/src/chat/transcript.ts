import type {
  Action,
  Block,
  End,
  Event,
  Outcome,
  Reason,
  Request,
  RunStatus,
  Source,
  Start,
  StoredFile,
  Usage,
  WriteElsewhere,
} from "../api/journal";
import type { Json } from "../api/json";
import { addUsage, noUsage } from "../api/usage";
import { outputOf, type ChartData } from "../programs/output";

/**
 * Nodes change in place, so that an event costs the same in a thread of any
 * length. A node's version grows whenever it or anything below it changes.
 */
export interface Node {
  version: number;
  parent?: Node;
  /** The open requests in and below this node. */
  waiting: number;
}

export interface CallNode extends Node {
  kind: "call";
  id: string;
  tool: string;
  input: Json;
  family?: string;
  title?: string;
  /** It was started as a write. */
  writes?: boolean;
  action?: Action;
  started?: string;
  ended?: string;
  progress?: string;
  /** A program is expected to make this call, and has not come to it yet. */
  ahead?: boolean;
  requests: Request[];
  child?: RunNode;
  outcome?: Outcome;
  /** The event that holds the outcome. */
  outcomeSeq?: number;
}

export type Part =
  | { kind: "text"; text: string }
  | { kind: "summary"; text: string }
  | { kind: "warning"; text: string; reason?: Reason }
  | { kind: "elsewhere"; writes: WriteElsewhere[] }
  | { kind: "calls"; calls: CallNode[] };

export interface RunNode extends Node {
  id: string;
  start: Start;
  message: string;
  status: RunStatus;
  parts: Part[];
  calls: Map<string, CallNode>;
  /** The files that it and the runs below it have made, oldest first. */
  files: StoredFile[];
  /** The charts that it, if it is a program, and those below it have drawn. */
  charts: ChartData[];
  /** The reply that is being written. */
  draft: string;
  /** Why the last attempt failed, until the next one speaks. */
  retry?: string;
  stopping: boolean;
  /** A fork has inherited it, so it is not in this thread's audit log. */
  copied?: boolean;
  usage: Usage;
  end?: End & { text: string; reason?: Reason };
}

/** A thread's events, folded into the tree that the chat shows. */
export class Transcript implements Node {
  version = 0;
  waiting = 0;
  seq = 0;
  /** How far the thread had got when it was first read. */
  firstRead?: number;
  /** An erasure has since changed events that it holds, so it must be read anew. */
  outdated = false;
  usage = noUsage;
  thread = "";
  /** The thread that this one is a fork of. */
  original?: string;
  /** What other versions of the chat had done when a fork was made, by the number of runs before it. */
  readonly writtenBefore = new Map<number, WriteElsewhere[]>();
  readonly events: Event[] = [];
  readonly roots: RunNode[] = [];
  readonly runs = new Map<string, RunNode>();
  readonly sources = new Map<number, Source>();
  /** For each source that may be cut short, the event that has all of it. */
  readonly shortenedIn = new Map<number, number>();

  /** Takes the next event. One that it has already seen changes nothing. */
  apply(event: Event): void {
    if (event.seq > 0) {
      if (event.seq <= this.seq) return;
      this.seq = event.seq;
      this.thread = event.thread;
      this.events.push(event);
    }
    if (event.type === "redacted" && event.seq > (this.firstRead ?? Infinity)) this.outdated = true;
    if (event.type === "run_started") this.begin(event.run, event.start, event.text ?? "");
    const run = this.runs.get(event.run);
    if (!run) return this.applyToThread(event);
    if (event.type === "run_started") run.copied = event.copied;
    const call = "call" in event ? run.calls.get(event.call) : undefined;
    if (event.usage) this.charge(run, event.usage);
    if (call) this.applyToCall(run, call, event);
    else applyToRun(run, event);
    if (event.type === "run_ended" && run.start.borrows) {
      for (const above of this.withParents(run)) above.charts.push(...(outputOf(event.end).charts ?? []));
    }
    for (const node of upFrom(call ?? run)) node.version++;
  }

  /** A new connection sends each coming reply from its start. */
  dropDrafts(): void {
    for (const run of this.runs.values()) {
      if (!run.draft) continue;
      run.draft = "";
      for (const node of upFrom(run)) node.version++;
    }
  }

  private applyToThread(event: Event): void {
    if (event.type === "forked") this.original = event.fork.from;
    if (event.type === "written_elsewhere") this.writtenBefore.set(this.roots.length, event.writes);
    this.version++;
  }

  private begin(id: string, start: Start, message: string): void {
    const call = this.runs.get(start.parent ?? "")?.calls.get(start.parent_call ?? "");
    const run: RunNode = {
      ...fresh(call ?? this),
      id,
      start,
      message,
      status: "running",
      parts: [],
      calls: new Map(),
      files: [],
      charts: [],
      draft: "",
      stopping: false,
      usage: noUsage,
    };
    this.runs.set(id, run);
    if (call) call.child = run;
    else this.roots.push(run);
  }

  private charge(run: RunNode, usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    for (const above of this.withParents(run)) above.usage = addUsage(above.usage, usage);
  }

  private applyToCall(run: RunNode, call: CallNode, event: Event): void {
    call.title = event.title ?? call.title;
    switch (event.type) {
      case "call_started":
        call.started = event.time;
        call.writes = event.effect === "write";
        call.family = event.family;
        call.action = event.action ?? call.action;
        this.wake(run);
        break;
      case "progress":
        call.progress = event.text;
        break;
      case "call_ended":
        call.ended = event.time;
        call.outcome = event.outcome;
        call.family ??= event.family;
        call.action = event.outcome.action ?? call.action;
        call.progress = undefined;
        call.outcomeSeq = event.seq;
        this.collect(run, event.outcome, event.seq);
        break;
      case "request_opened":
        call.requests.push(event.request);
        call.action = event.request.action ?? call.action;
        for (const node of upFrom(call)) node.waiting++;
        break;
      case "request_decided": {
        const { decision } = event;
        call.requests = call.requests.map((r) => (r.id === decision.request ? { ...r, decision } : r));
        call.input = decision.input ?? call.input;
        call.action = decision.action ?? call.action;
        for (const node of upFrom(call)) node.waiting--;
        this.wake(run);
      }
    }
  }

  private collect(run: RunNode, { sources = [], files = [], rest }: Outcome, seq: number): void {
    for (const source of sources) {
      this.sources.set(source.n, source);
      if (rest) this.shortenedIn.set(source.n, seq);
      else this.shortenedIn.delete(source.n);
    }
    for (const above of this.withParents(run)) above.files.push(...files);
  }

  private *withParents(run: RunNode): Generator<RunNode> {
    for (let above: RunNode | undefined = run; above; above = this.runs.get(above.start.parent ?? "")) yield above;
  }

  /** The file that a link in a run's text means, such as /out/x.csv: the newest of that name up to that message. */
  fileAt(run: RunNode, path: string): StoredFile | undefined {
    const root = [...this.withParents(run)].at(-1)!;
    const files = this.roots.slice(0, this.roots.indexOf(root) + 1).flatMap((earlier) => earlier.files);
    const name = path.replace(/^(sandbox:)?(\.?\/)?(out\/)?/, "");
    return files.findLast((file) => file.name === name);
  }

  private wake(run: RunNode): void {
    for (const above of this.withParents(run)) {
      if (above.status === "waiting") above.status = "running";
    }
  }
}

const fresh = (parent: Node): Node => ({ version: 0, waiting: 0, parent });

function* upFrom(start: Node): Generator<Node> {
  for (let node: Node | undefined = start; node; node = node.parent) yield node;
}

function applyToRun(run: RunNode, event: Event): void {
  const text = event.text ?? "";
  switch (event.type) {
    case "delta":
      run.draft += text;
      run.retry = undefined;
      break;
    case "reply":
      run.status = "running";
      run.draft = "";
      run.retry = undefined;
      if (event.reply.discarded || event.reply.mistakes) break;
      for (const block of event.reply.blocks ?? []) addBlock(run, block);
      // A typed answer is shown as a value, once the run has ended.
      if (run.start.output_schema && event.reply.stop === "end_turn") dropLast(run, "text");
      break;
    case "foreseen":
      for (const block of event.foreseen ?? []) addBlock(run, block, true);
      break;
    case "retry":
      run.draft = "";
      run.retry = text;
      break;
    case "summary":
      dropLast(run, "summary"); // each one takes in the one before
      run.parts.push({ kind: "summary", text });
      break;
    case "fallback":
    case "warning":
      run.parts.push({ kind: "warning", text, reason: event.reason });
      break;
    case "written_elsewhere":
      run.parts.push({ kind: "elsewhere", writes: event.writes });
      break;
    case "cancel_requested":
      run.stopping = true;
      break;
    case "run_waiting":
      run.status = "waiting";
      break;
    case "run_ended":
      run.status = event.end.status;
      run.end = { ...event.end, text, reason: event.reason };
      run.draft = "";
      run.retry = undefined;
  }
}

function dropLast(run: RunNode, kind: Part["kind"]): void {
  if (run.parts.at(-1)?.kind === kind) run.parts.pop();
}

function addBlock(run: RunNode, block: Block, ahead = false): void {
  // The text of a thinking block is the model's note before a call, never its reasoning.
  const isProse = block.type === "text" || block.type === "thinking";
  if (isProse && block.text?.trim()) run.parts.push({ kind: "text", text: block.text });
  if (block.type !== "call") return;
  const foreseen = run.calls.get(block.id ?? "");
  if (foreseen?.ahead) {
    foreseen.ahead = false;
    return;
  }
  // A call's text holds its arguments when they are not a JSON object.
  const input = block.text ?? block.input ?? {};
  const call: CallNode = {
    ...fresh(run),
    kind: "call",
    id: block.id ?? "",
    tool: block.name ?? "",
    input,
    ahead,
    requests: [],
  };
  run.calls.set(call.id, call);
  const last = run.parts.at(-1);
  if (last?.kind === "calls") last.calls.push(call);
  else run.parts.push({ kind: "calls", calls: [call] });
}

/** Whether a model has ended its run with nothing to show. */
export function saidNothing({ start, end, parts }: RunNode): boolean {
  return (
    start.kind === "model" && end?.status === "completed" && end.output === undefined && parts.at(-1)?.kind !== "text"
  );
}

/** The open requests in and below a run, in the order of their calls. */
export function openRequests(run: RunNode): Request[] {
  return [...run.calls.values()]
    .filter((call) => call.waiting > 0)
    .flatMap((call) => [...call.requests.filter((r) => !r.decision), ...(call.child ? openRequests(call.child) : [])]);
}

/** All the requests in and below a run, each with its call. */
export function allRequests(run: RunNode): { request: Request; call: CallNode }[] {
  return [...run.calls.values()].flatMap((call) => [
    ...call.requests.map((request) => ({ request, call })),
    ...(call.child ? allRequests(call.child) : []),
  ]);
}

/** Whether a message can answer this request: it is a question to the thread's owner that takes free text. */
export function takesWords({ question, pool }: Request): boolean {
  if (!question || question.form || pool) return false;
  return !question.choices?.length || question.other === true;
}

/** The files that a call has made, also through its sub-agent or workflow. */
export function filesOf({ outcome, child }: CallNode): StoredFile[] {
  const files = [...(child?.files ?? []), ...(outcome?.files ?? [])];
  return [...new Map(files.map((file) => [file.id, file])).values()];
}
