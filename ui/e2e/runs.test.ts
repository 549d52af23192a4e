import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { call } from "./model";
import { anna, ben, useWorld } from "./world";

const world = useWorld();

/** Each step of the scripted model costs something, so a run with more steps is dearer. */
beforeAll(async () => {
  const find = [call("find_customers", { name: "Northfield" })];
  world.model.on(
    "Dear",
    find,
    [call("find_customers", { name: "Meyer" })],
    [call("find_customers", { name: "Schulz" })],
  );
  world.model.on("Waiting", find, [call("update_deal_status", { customer_id: 4, status: "lost" })]);
  const { request } = await world.page(anna);
  const start = async (message: string, agent: string) => {
    const started = await request.post("/api/v1/runs", { data: { agent, message }, failOnStatusCode: true });
    const { run, thread } = (await started.json()) as { run: string; thread: string };
    await request.get(`/api/v1/runs/${run}?wait=60`);
    return thread;
  };
  await start("Waiting", "office");
  await start("Dear", "office");
  await start("Cheap", "sales");
  await request.delete(`/api/v1/threads/${await start("Erased", "office")}`, { failOnStatusCode: true });
  await request.post("/api/v1/evals/jobs", { data: { suite: "invoices" }, failOnStatusCode: true });
  const jobs = async () => (await request.get("/api/v1/evals/jobs")).text();
  while ((await jobs()).includes('"running"'));
});

const listed = (page: Page) => page.locator("tbody a").allInnerTexts();

/** Checks that the list, the export and the chart hold just these runs, in this order. */
async function expectRuns(page: Page, messages: string[]) {
  await expect.poll(() => listed(page)).toEqual(messages);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export as CSV" }).click(),
  ]);
  const [header = [], ...rows] = readFileSync(await download.path(), "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  const links = await page.locator("tbody a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  expect(rows.map(([run]) => `/runs/${run}`)).toEqual(links);

  const exported = rows.reduce((sum, row) => sum + Number(row[header.indexOf("cost_usd")]), 0);
  await page.getByText(new RegExp(`^${messages.length} runs? for `)).waitFor();
  const charted = await page.locator(".chart strong").first().innerText();
  expect(Number(charted.replace(/[^\d.]/g, ""))).toBeCloseTo(exported, 3);
}

test("the chart, the list and the export agree under each filter, and runs sort by cost", async () => {
  const page = await world.page(anna);
  await page.goto("/runs");
  await expectRuns(page, ["Cheap", "Dear", "Waiting"]);
  await page.getByLabel("Sort by").selectOption("cost");
  await expectRuns(page, ["Dear", "Waiting", "Cheap"]);
  await page.getByLabel("Status").selectOption("completed");
  await expectRuns(page, ["Dear", "Cheap"]);
  await page.getByLabel("Agent", { exact: true }).selectOption("sales");
  await expectRuns(page, ["Cheap"]);
  await page.getByLabel("From").fill("2099-01-01");
  await expectRuns(page, []);
});

test("what has no row is named, and so is the time zone of the dates", async () => {
  const [page, member] = [await world.page(anna, { timezoneId: "America/New_York" }), await world.page(ben)];
  await page.goto("/runs");
  await page.getByText(/with no row here: evals and tuning \(.+\), erased chats \(.+\)/).waitFor();
  await page.getByText(/Europe\/Berlin/).waitFor();
  await member.goto("/runs");
  await member.getByText(/^0 runs for /).waitFor();
  expect(await member.getByText("with no row here").count()).toBe(0);
});
