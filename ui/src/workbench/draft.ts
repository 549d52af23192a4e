// A draft is what a person has typed, part by part. The server's edits are derived from it.
import { isObject, parseJson, parseNumber, plain, printJson, type Json, type JsonObject } from "../api/json";
import type { Got, Item, Schemas } from "../api/schema";
import { readNumber } from "../components/typed";
import { linesOf, objectIn, readValue, shownValue, tryJson } from "../evals/values";
import { t } from "../i18n";

export type Bench = Got<"/workbench/{name}">;
export type Tool = Item<Bench["tools"]>;
export type Edit = Schemas["TooleditEdit"];
export type Lint = Schemas["DraftLint"];
export type Finding = Item<Lint["findings"]>;
export type Mistake = Item<Lint["mistakes"]>;

/** One part of one tool. */
export type Address = Pick<Edit, "tool" | "path">;

/** Values are kept as JSON text, which keeps their digits in the browser's storage. "" means no value. */
export interface Entry extends Address {
  /** What the part was when the typing began. A colleague's later change is never overwritten unasked. */
  before: string;
  after: string;
  /** What the field shows, if it was typed. */
  text?: string;
  /** Why the text cannot be read. */
  problem?: string;
}

/** The name under which the browser keeps the draft of an agent's tools. */
export const keptAs = (agent: string) => `draft of ${agent}`;

export const keyOf = ({ tool, path }: Address) => JSON.stringify([tool, ...path]);

export function valueAt(tool: Tool | undefined, path: string[]): Json | undefined {
  return path.reduce<Json | undefined>((value, key) => objectIn(value)[key], tool?.wording as JsonObject | undefined);
}

export function encoded(value: Json | undefined): string {
  const json = printJson(value ?? "");
  return json === '""' || json === "[]" ? "" : json;
}

const decoded = (json: string) => (json ? parseJson(json) : undefined);

type Kind = "text" | "number" | "values" | "examples";

function kindOf(path: string[]): Kind {
  const key = path.at(-1)!;
  if (path[0] === "agents") return "text";
  if (key === "input_examples") return "examples";
  if (key === "enum") return "values";
  return /^(min|max)/.test(key) ? "number" : "text";
}

const schemaAt = (tool: Tool, path: string[]) => objectIn(valueAt(tool, path.slice(0, -1)));

/** Takes one example on each line, or a single one or a list that is spread over several. */
function readExamples(text: string): Json {
  const whole = tryJson(text);
  const examples = whole === undefined ? linesOf(text).map((line) => tryJson(line.replace(/,$/, ""))) : [whole].flat();
  const wrong = examples.findIndex((example) => !isObject(example));
  if (wrong >= 0) throw new Error(t.workbench.notAnExample(wrong + 1));
  return examples as Json[];
}

function read(tool: Tool, path: string[], label: string, text: string): Json | undefined {
  if (!text.trim()) return undefined;
  const readers: Record<Kind, () => Json> = {
    text: () => text,
    number: () => parseNumber(readNumber(label, text)),
    values: () => linesOf(text).map((line) => readValue(label, line, schemaAt(tool, path))),
    examples: () => readExamples(text),
  };
  return readers[kindOf(path)]();
}

export function shown(tool: Tool, path: string[], value: Json | undefined): string {
  if (value === undefined) return "";
  const lines = (show: (item: Json) => string) => [value].flat().map(show).join("\n");
  const printers: Record<Kind, () => string> = {
    text: () => plain(value),
    number: () => shownValue(value, { type: "number" }),
    values: () => lines((item) => shownValue(item, schemaAt(tool, path))),
    examples: () => lines((item) => printJson(item)),
  };
  return printers[kindOf(path)]();
}

/** An entry is a change unless it is back at its first value, or the file now has the same value. */
function counts(entry: Entry, tool: Tool | undefined): boolean {
  return !!entry.problem || (entry.after !== entry.before && entry.after !== encoded(valueAt(tool, entry.path)));
}

export function changesIn(draft: Entry[], tools: Tool[]): Entry[] {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  return draft.filter((entry) => counts(entry, byName.get(entry.tool)));
}

/** What a part's field shows, and its entry if that is a change. */
export function partOf(draft: Entry[], tool: Tool, path: string[]): { text: string; change?: Entry } {
  const [key, saved] = [keyOf({ tool: tool.name, path }), valueAt(tool, path)];
  const entry = draft.find((other) => keyOf(other) === key);
  if (entry && counts(entry, tool))
    return { text: entry.text ?? shown(tool, path, decoded(entry.after)), change: entry };
  return { text: (entry?.after === encoded(saved) ? entry.text : undefined) ?? shown(tool, path, saved) };
}

export const without = (draft: Entry[], address: Address) => draft.filter((entry) => keyOf(entry) !== keyOf(address));

export function withTyped(draft: Entry[], tool: Tool, path: string[], label: string, text: string): Entry[] {
  const before = partOf(draft, tool, path).change?.before ?? encoded(valueAt(tool, path));
  const entry: Entry = { tool: tool.name, path, before, after: before, text };
  try {
    entry.after = encoded(read(tool, path, label, text));
  } catch (error) {
    entry.problem = (error as Error).message;
  }
  return [...without(draft, entry), entry];
}

/** Adds edits, such as those of a tuning, in place of what was typed for the same parts. */
export function withEdits(draft: Entry[], edits: Edit[]): Entry[] {
  const added = edits.map(({ tool, path, before, after }) => ({
    tool,
    path,
    before: encoded(before),
    after: encoded(after),
  }));
  return [...added.reduce<Entry[]>(without, draft), ...added];
}

export function editsOf(changes: Entry[]): Edit[] {
  return changes
    .filter((entry) => !entry.problem)
    .map(({ tool, path, before, after }) => ({ tool, path, before: decoded(before), after: decoded(after) }));
}

/** Returns a key that is equal for edits which lead to the same definitions. */
export const signature = (edits: Edit[]) =>
  edits
    .map((edit) => keyOf(edit) + encoded(edit.after))
    .sort()
    .join();

/** A part in short, such as get_order: id.pattern. */
export const nameOf = ({ tool, path }: Address) =>
  `${tool}: ${path.filter((key) => key !== "input_schema" && key !== "properties").join(".")}`;

export interface Parameter {
  /** Such as lines[].amount. */
  name: string;
  path: string[];
  schema: JsonObject;
  required: boolean;
}

/** The parameters below a schema, at every depth. */
export function parametersBelow(schema: JsonObject, path = ["input_schema"], prefix = ""): Parameter[] {
  const required = [schema.required].flat();
  const members = (group: "properties" | "$defs") =>
    Object.entries(objectIn(schema[group])).map(([key, inner]) => ({
      name: prefix ? `${prefix}.${key}` : key,
      path: [...path, group, key],
      inner,
      required: required.includes(key),
    }));
  const items = { name: `${prefix}[]`, path: [...path, "items"], inner: schema.items, required: false };
  return [...members("properties"), items, ...members("$defs")].flatMap(({ inner, ...parameter }) =>
    isObject(inner) ? [{ ...parameter, schema: inner }, ...parametersBelow(inner, parameter.path, parameter.name)] : [],
  );
}
