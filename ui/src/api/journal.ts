// The JSON of the root Go package's types.
import type { Json, JsonObject } from "./json";
import type { Refined, Row, Schemas } from "./schema";

export type Usage = Schemas["Usage"];
export type Person = Schemas["User"];
export type StoredFile = Schemas["File"];
export type Source = Schemas["Source"];
export type Action = Schemas["Action"];
export type Start = Schemas["Start"];
export type Spend = Schemas["Spend"];

/** Why something went wrong, to be worded in the reader's language. */
export type Reason = Schemas["Reason"];

/** What a person sends to settle a request. */
export type Verdict = Schemas["Answer"];

export type RunStatus = "running" | "waiting" | "completed" | "limit" | "failed" | "cancelled";
export type CallStatus = "done" | "failed" | "refused" | "denied" | "dry_run" | "cancelled" | "unknown";

export type Outcome = Refined<Schemas["Outcome"], { status: CallStatus }>;
export type End = Refined<Schemas["End"], { status: RunStatus }>;
export type Run = Refined<Row<"/runs">, { status: RunStatus }>;
export type Thread = Row<"/threads">;
export type Question = Refined<Schemas["Question"], { form?: Schema }>;
export type Decision = Refined<Schemas["Decision"], { decision: Verdict["decision"] | "withdraw" }>;
export type WriteElsewhere = Refined<Schemas["WriteElsewhere"], { input: Json }>;
export type Block = Schemas["Block"];

export type Request = Refined<
  Schemas["Request"],
  {
    kind: "approval" | "question" | "unknown_outcome" | "connect";
    input: JsonObject;
    question?: Question;
    decision?: Decision;
  }
>;

/** The part of JSON Schema from which a form is drawn. */
export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  enum?: Json[];
  enumNames?: string[];
  const?: Json;
  anyOf?: Schema[];
  oneOf?: Schema[];
  default?: Json;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

type Stored = Schemas["Event"];
type With<Name extends keyof Stored> = Required<Pick<Stored, Name>>;
type Maybe<Name extends keyof Stored> = Pick<Stored, Name>;

/** An event, with the fields that its type has. */
export type Event = Maybe<"run" | "thread" | "seq" | "time" | "text" | "usage" | "title" | "copied"> &
  (
    | ({ type: "run_started" } & With<"start">)
    | { type: "prefix" | "reset"; prefix: Refined<Schemas["Prefix"], { tools: string[] | null }> }
    | { type: "reply"; reply: Refined<Schemas["Reply"], { blocks: Block[] | null }> }
    | ({ type: "forked" } & With<"fork">)
    | { type: "branched" | "redacted" }
    | { type: "written_elsewhere"; writes: WriteElsewhere[] }
    | { type: "foreseen"; foreseen?: Block[] }
    | ({ type: "call_started" } & With<"call" | "tool" | "effect"> & Maybe<"family" | "action">)
    | ({ type: "call_ended"; outcome: Outcome } & With<"call" | "tool"> & Maybe<"family">)
    | ({ type: "request_opened"; request: Request } & With<"call">)
    | ({ type: "request_decided"; decision: Decision } & With<"call">)
    | ({ type: "cancel_requested" } & Maybe<"by">)
    | ({ type: "run_ended"; end: End } & Maybe<"reason">)
    | ({ type: "progress" } & With<"call">)
    | ({ type: "warning" | "fallback" } & Maybe<"reason">)
    | { type: "retry" | "summary" | "run_waiting" | "delta" | "previewed" | "charged" | "interrupted" | "restored" }
  );
