import { expect, test } from "vitest";
import type { Schema } from "../api/journal";
import { parseJson, printJson, type JsonObject } from "../api/json";
import { filledIn, formFields, type Drafts } from "./schemaValues";

const schema: Schema = {
  properties: {
    id: { type: "integer" },
    amount: { type: ["number", "null"] },
    note: { type: "string" },
    urgent: { type: "boolean" },
    at: { type: "string", format: "date-time" },
    lines: { type: "array" },
  },
};

const fill = (given: string, drafts: Drafts) => printJson(filledIn(schema, parseJson<JsonObject>(given), drafts));

test("what a person did not touch stays as it was, digit for digit", () => {
  const given = '{"id":9007199254740993,"amount":12.50,"extra":[1e400,-0],"note":"a"}';
  expect(fill(given, { note: "b" })).toBe(given.replace('"a"', '"b"'));
});

test.for([
  [{ id: "9007199254740993" }, '{"id":9007199254740993}'],
  [{ id: "007" }, '{"id":7}'],
  [{ id: "0" }, '{"id":0}'],
  [{ amount: "-.50" }, '{"amount":-0.50}'],
  [{ note: "007" }, '{"note":"007"}'],
  [{ urgent: "false" }, '{"urgent":false}'],
  [{ lines: '[{"price": 1.10}]' }, '{"lines":[{"price":1.10}]}'],
] as const)("%o is sent as %s", ([drafts, sent]) => {
  expect(fill("{}", drafts)).toBe(sent);
});

test("the objects of a list are edited field by field", () => {
  const lines = JSON.stringify([
    { from: 2, drafts: { price: "12,50" } },
    { from: 0, drafts: {} },
  ]);
  expect(fill('{"lines":[{"price":1.10},{"price":2},{"item":"a","price":3}]}', { lines })).toBe(
    '{"lines":[{"item":"a","price":12.50},{"price":1.10}]}',
  );
});

test("an emptied field is left out", () => {
  expect(fill('{"id":1,"note":"a"}', { note: "" })).toBe('{"id":1}');
});

test("a local time gets its offset", () => {
  const { at } = filledIn(schema, {}, { at: "2027-07-01T09:30" }) as { at: string };
  expect(at).toMatch(/^2027-07-01T09:30:00[+-]\d\d:\d\d$/);
  expect(Date.parse(at)).toBe(new Date(2027, 6, 1, 9, 30).getTime());
});

test("broken JSON names its field", () => {
  expect(() => fill("{}", { lines: "[1," })).toThrow(/^lines /);
});

const titled = [{ const: "s", title: "Small" }];

test.for<[Schema, string, string?]>([
  [{ type: "string", oneOf: titled }, "choice", "Small"],
  [{ type: "string", enum: ["s"], enumNames: ["Small"] }, "choice", "Small"],
  [{ type: "array", items: { anyOf: titled } }, "choices", "Small"],
  [{ anyOf: [{ type: "string", enum: ["s"] }, { type: "null" }] }, "choice", "s"],
  [{ anyOf: [{ type: "string" }, { type: "null" }] }, "text"],
  [{ anyOf: [{ type: "string" }, { type: "number" }] }, "json"],
])("%j gets the control %s", ([size, control, label]) => {
  const [field] = formFields({ properties: { size } }, {});
  expect(field?.control).toBe(control);
  if (label) expect(field?.options).toEqual([{ value: "s", label }]);
});
