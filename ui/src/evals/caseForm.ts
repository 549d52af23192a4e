// A case as its form holds it. What the form does not know of a case stays as it is.
import { isObject, plain, printJson, type Json, type JsonObject } from "../api/json";
import type { Tool } from "../workbench/draft";
import { linesOf, objectIn, readValue, shownValue } from "./values";

export interface CallForm {
  /** The call as it was written. */
  written: JsonObject;
  tool: string;
  /** What is typed for each argument. An argument that is not here stays as it was written. */
  typed: Record<string, string>;
}

export interface CaseForm {
  ask: string;
  attachments: string[];
  expects: "calls" | "none" | "any";
  calls: CallForm[];
  contains: string;
  judge: string;
}

export const newCall = (tool: string): CallForm => ({ written: {}, tool, typed: {} });

export const parametersOf = (tool: Tool | undefined) => objectIn(objectIn(tool?.wording.input_schema).properties);

const answerOf = ({ answer }: JsonObject): JsonObject =>
  isObject(answer) ? answer : answer == null ? {} : { contains: answer };

export function formOf(written: JsonObject): CaseForm {
  const calls = Array.isArray(written.calls) ? written.calls.map(objectIn) : undefined;
  const answer = answerOf(written);
  return {
    ask: plain(written.ask ?? ""),
    attachments: [written.attachments ?? []].flat().map(plain),
    expects: !calls ? "any" : calls.length > 0 ? "calls" : "none",
    calls: (calls ?? []).map((call) => ({ written: call, tool: plain(call.tool), typed: {} })),
    contains: [answer.contains ?? []].flat().map(plain).join("\n"),
    judge: plain(answer.judge ?? ""),
  };
}

export function shownArgument(call: CallForm, name: string, schema: JsonObject): string {
  const written = objectIn(call.written.input)[name];
  return call.typed[name] ?? (written === undefined ? "" : shownValue(written, schema));
}

function withValue(object: JsonObject, key: string, value: Json | undefined): JsonObject {
  if (value !== undefined) return { ...object, [key]: value };
  return Object.fromEntries(Object.entries(object).filter(([other]) => other !== key));
}

const unlessEmpty = (object: JsonObject) => (Object.keys(object).length > 0 ? object : undefined);

function writtenCall(call: CallForm, tools: Tool[]): JsonObject {
  const parameters = parametersOf(tools.find(({ name }) => name === call.tool));
  let input = objectIn(call.written.input);
  for (const [name, text] of Object.entries(call.typed)) {
    input = withValue(input, name, text.trim() ? readValue(name, text, objectIn(parameters[name])) : undefined);
  }
  return withValue({ ...call.written, tool: call.tool }, "input", unlessEmpty(input));
}

/** Returns the case with what has changed in its form, as JSON. It throws if a value cannot be read. */
export function writtenCase(written: JsonObject, form: CaseForm, tools: Tool[]): string {
  const was = formOf(written);
  const calls = { calls: form.calls, none: [], any: undefined }[form.expects]?.map((call) => writtenCall(call, tools));
  let next = withValue(withValue(written, "ask", form.ask || undefined), "calls", calls);
  if (form.attachments.join() !== was.attachments.join()) {
    next = withValue(next, "attachments", form.attachments.length > 0 ? form.attachments : undefined);
  }
  if (form.contains !== was.contains || form.judge !== was.judge) {
    const contains = linesOf(form.contains);
    const answer = withValue(answerOf(written), "contains", contains.length > 0 ? contains : undefined);
    next = withValue(next, "answer", unlessEmpty(withValue(answer, "judge", form.judge.trim() || undefined)));
  }
  return printJson(next, 2);
}
