import { expect, test } from "vitest";
import type { Action, Request } from "../api/journal";
import { parseJson } from "../api/json";
import { exactSum, namesAmount } from "./amounts";
import { layOut, totals } from "./columns";
import { changes } from "./values";

const request = (input: string, action?: Action) => ({ tool: "pay", input: parseJson(input), action }) as Request;

test.for([
  [["0.1", "0.2"], "0.30"],
  [["9007199254740993", "1"], "9007199254740994"],
  [["-0.05", "0.001"], "-0.049"],
  [[], "0"],
] as const)("%j add up to %s", ([amounts, sum]) => {
  expect(exactSum([...amounts])).toBe(sum);
});

test("only money is added up, and each currency apart", () => {
  const names = [
    "amount",
    "totalAmount",
    "amount_cents",
    "Rechnungsbetrag",
    "cost_center",
    "customer_id",
    "subnet",
    "checksum",
  ];
  expect(names.filter(namesAmount)).toEqual(names.slice(0, 4));
  const payments = ['1200.5,"currency":"EUR"', '80,"currency":"USD"', '"0.10","currency":"EUR"'];
  expect(totals(payments.map((rest) => request(`{"id":7,"amount":${rest}}`)))).toEqual([
    "Amount 1,200.60 EUR + 80 USD",
  ]);
});

test("a lone request is not named by its currency", () => {
  const { columns } = layOut([request('{"currency":"EUR","number":"R-1","total":5}')]);
  expect(columns.map(({ cells }) => cells[0])).toEqual(["R-1", "5"]);
});

test("an edited request counts as it was decided", () => {
  const edited = { ...request('{"amount":4800}'), decision: { input: { amount: 15 } } } as unknown as Request;
  expect(totals([edited, request('{"amount":1}')])).toEqual(["Amount 16"]);
});

test("what differs is a column, unless it only repeats another", () => {
  const reminder = (number: string, to: string, owed: string) =>
    request(`{"number":"${number}"}`, {
      fields: Object.entries({ From: "us", To: to, Subject: `Invoice ${number}` }).map(([name, value]) => ({
        name,
        value,
      })),
      body: `Dear customer, our books say that you still owe us ${owed} EUR. Please pay soon.`,
    });
  const { columns, shared } = layOut([
    reminder("R-1", "a@example.com", "15.00"),
    reminder("R-2", "b@example.com", "4,800.00"),
  ]);
  expect(columns.map(({ label, cells }) => [label, cells[1]])).toEqual([
    ["Number", "R-2"],
    ["To", "b@example.com"],
    ["Text", "… 4,800.00 …"],
  ]);
  expect(shared.map(({ label }) => label)).toEqual(["From"]);
});

test("a difference that has no room is named", () => {
  const wide = (row: number) =>
    request(JSON.stringify(Object.fromEntries([..."abcdefg"].map((name) => [name, `${row}${name}`]))));
  expect(layOut([wide(1), wide(2)]).leftOut).toEqual(["G"]);
});

test("an edit's changes are its changed, added and removed leaves", () => {
  expect(changes({ a: 1, lines: [{ n: "1" }], gone: true }, { a: 1, lines: [{ n: 1 }], added: "x" })).toEqual([
    { path: "lines.0.n", before: "1", after: 1 },
    { path: "gone", before: true, after: undefined },
    { path: "added", before: undefined, after: "x" },
  ]);
});
