import { expect, test } from "vitest";
import { parseJson, printJson, type Json, type JsonObject } from "../api/json";
import { formOf, writtenCase } from "../evals/caseForm";
import { readValue, shownValue } from "../evals/values";
import { changesIn, editsOf, parametersBelow, partOf, withTyped, type Entry, type Tool } from "./draft";

const schema = {
  type: "object",
  properties: { id: { type: "string" }, lines: { type: "array", items: { type: "integer" } } },
};
const tool: Tool = { name: "get", wording: { description: "Gets.", input_schema: schema } };
const typed = (path: string, text: string, draft: Entry[] = []) =>
  withTyped(draft, tool, path.split("."), "Field", text);
const after = (path: string, text: string) => printJson(editsOf(changesIn(typed(path, text), [tool]))[0]?.after);

test("what is typed keeps its type and its digits", () => {
  expect(after("input_schema.properties.id.enum", " 0142\r\n12\n\ntrue\n")).toBe('["0142","12","true"]');
  expect(after("input_schema.properties.lines.items.maximum", "9007199254740993")).toBe("9007199254740993");
  for (const text of ['{"id":"1"},\n{"id":"2"}\n', '[\n{"id":"1"},\n{"id":"2"}]']) {
    expect(after("input_examples", text)).toBe('[{"id":"1"},{"id":"2"}]');
  }
  expect(typed("input_examples", '{"id":"1"}\n{id: 2}')[0]?.problem).toContain("Example 2");
});

test("a shown value is read as the same", () => {
  const values = parseJson<Json[]>('["0142", "", " a", "a\\nb", "\\"q\\"", "{}", "null", {"pattern": "^a"}]');
  for (const [type, more] of Object.entries({
    string: [],
    number: parseJson<Json[]>("[7, 12.50, -0.5]"),
    any: [7, true, [1]],
  })) {
    const schema: JsonObject = type === "any" ? {} : { type };
    for (const value of [...values, ...more]) expect(readValue("", shownValue(value, schema), schema)).toEqual(value);
  }
});

test("a part that is typed back to what it was does not undo a colleague's change", () => {
  const draft = typed("description", "Gets.", typed("description", "Gets it."));
  const theirs = { ...tool, wording: { ...tool.wording, description: "Theirs." } };
  expect(changesIn(draft, [theirs])).toEqual([]);
  expect(partOf(draft, theirs, ["description"]).text).toBe("Theirs.");
});

test("parameters are found at every depth", () => {
  expect(parametersBelow(schema).map(({ name }) => name)).toEqual(["id", "lines", "lines[]"]);
});

test("a case keeps what its form does not show", () => {
  const call = { tool: "get", input: { id: { pattern: "7$" }, lines: [1] }, result: "found" };
  const written = { name: "n", ask: "A", tags: ["t"], calls: [call], answer: { pattern: "x" } };
  const form = formOf(written);
  expect(parseJson(writtenCase(written, form, [tool]))).toEqual(written);
  const edited = { ...form, contains: "Due", calls: [{ ...form.calls[0]!, typed: { id: "0142", lines: "" } }] };
  expect(parseJson(writtenCase(written, edited, [tool]))).toEqual({
    ...written,
    calls: [{ ...call, input: { id: "0142" } }],
    answer: { pattern: "x", contains: ["Due"] },
  });
});
