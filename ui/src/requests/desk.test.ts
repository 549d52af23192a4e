import { afterEach, expect, test, vi } from "vitest";
import { Desk } from "./desk";
import type { InboxRow } from "./rows";

afterEach(() => vi.unstubAllGlobals());

const open = (id: string, more: object = {}) =>
  ({ id, root: id[0], kind: "approval", tool: "pay", can_decide: true, ...more }) as InboxRow;
const denied = (id: string) => open(id, { can_decide: false, decision: { decision: "deny" } });
const order = (desk: Desk) => desk.groups.flatMap((group) => group.ids);

function serve(rows: InboxRow[]): void {
  vi.stubGlobal("fetch", (address: string) => {
    const asked = new URL(address, "http://127.0.0.1").searchParams;
    const matches = (row: InboxRow) =>
      asked.get("ids")?.includes(row.id) ?? (row.kind === asked.get("kind") && !row.decision);
    return Promise.resolve(Response.json(rows.filter(matches)));
  });
}

async function deskWith(rows: InboxRow[]): Promise<Desk> {
  serve(rows);
  const desk = new Desk("waiting", "ben");
  await desk.arrange();
  return desk;
}

test("what arrives goes to the end, or waits until the list is tidied up", async () => {
  const desk = await deskWith([open("a1"), open("b1")]);
  const question = open("q1", { kind: "question" });
  desk.take([denied("a1"), open("a2"), open("b2"), open("c1"), question]);
  expect([order(desk), [...desk.held]]).toEqual([
    ["a1", "b1", "b2", "c1"],
    ["a2", "q1"],
  ]);

  serve([question, ...["a2", "b1", "b2", "c1"].map((id) => open(id))]);
  await desk.arrange();
  expect([order(desk), desk.held.size]).toEqual([["q1", "a2", "b1", "b2", "c1"], 0]);
});

test("an answer that arrives late does not reopen a request", async () => {
  const desk = await deskWith([open("a1")]);
  desk.take([denied("a1")]);
  await desk.catchUp();
  expect(desk.rows.get("a1")?.can_decide).toBe(false);
});

test("after a lost connection, rows that were decided or erased stay in place and are closed", async () => {
  const desk = await deskWith([open("a1"), open("a2"), open("a3")]);
  serve([denied("a1"), open("a3")]);
  await desk.catchUp();
  expect(order(desk).map((id) => desk.rows.get(id)?.can_decide)).toEqual([false, false, true]);
});
