import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { findings } from "./findings";
import { call } from "./model";
import { anna, button, reached, useWorld } from "./world";

const world = useWorld({
  prepare: (server) => {
    const properties = { number: { type: "string" }, total: { type: "number" } };
    const output_schema = { type: "object", properties, required: ["number", "total"] };
    server.write("agents/reader.yaml", JSON.stringify({ model: "claude-sonnet-5-6", output_schema }));
    const cases = [
      { ask: "Read bill one", output: { number: "R-1", total: 10 } },
      { ask: "Read bill two", output: { number: "R-2", total: 20 } },
    ];
    server.write("evals/reader.yaml", JSON.stringify({ agent: "reader", cases }));
  },
});

const dialog = (page: Page) => page.getByRole("dialog").last();
const message = (page: Page) => dialog(page).getByLabel("Message");
const description = (page: Page) => page.getByRole("textbox", { name: "Description" }).first();

async function save(page: Page, opener: string): Promise<void> {
  await button(dialog(page), opener).click();
  await button(page, "Save the change").click();
  await button(page, "Save the change").waitFor({ state: "detached" });
}

test("a case with an upload outlasts Escape, a reload and its tab, until it is saved or discarded", async () => {
  const first = await world.page(anna);
  await first.goto("/workbench/research");
  await button(first, "Add a case").click();
  await message(first).fill("What is the total?");
  await dialog(first).getByLabel("The answer contains").fill("42");
  const uploaded = first.waitForResponse("**/uploads");
  await first
    .locator("input[type=file]")
    .setInputFiles({ name: "bill.txt", mimeType: "text/plain", buffer: Buffer.from("42") });
  await uploaded;
  await first.getByRole("img", { name: "Uploading" }).waitFor({ state: "detached" });
  await first.keyboard.press("Escape");
  await first.reload();
  await button(first, "Add a case").click();
  expect(await message(first).inputValue()).toBe("What is the total?");

  const page = await first.context().newPage();
  await first.close();
  await page.addInitScript(axe.source);
  await page.goto("/workbench/research");
  await button(page, "Add a case").click();
  await page.getByText("This is what you typed earlier.").waitFor();
  expect(await findings(page)).toEqual([]);
  await save(page, "Continue");
  const [path] = /files\/\w+\/bill\.txt/.exec(world.server.read("evals/research.yaml"))!;
  expect(world.server.read(`evals/${path}`)).toBe("42");

  await button(page, "Add a case").click();
  expect(await dialog(page).innerText()).not.toMatch(/typed earlier|bill\.txt/);
  await message(page).fill("Never mind");
  await button(dialog(page), "Discard").click();
  await button(page, "Add a case").click();
  expect(await message(page).inputValue()).toBe("");
  await page.keyboard.press("Escape");

  await page.getByRole("button", { name: /^Edit What is the total/ }).click();
  await button(dialog(page), "Remove bill.txt").click();
  await save(page, "Continue");
  await expect.poll(() => world.server.read("evals/research.yaml")).not.toContain("bill.txt");
});

test("the run's page makes a case of the run, and of a denied call in it", async () => {
  world.model.on("Mark the deal", [call("update_deal_status", { customer_id: 2, status: "lost" })], ["It was denied."]);
  const page = await world.page(anna);
  await world.ask(page, "Mark the deal");
  await button(page, "Deny").click();
  await page.locator("form:not(.composer) [type=submit]", { hasText: "Deny" }).click();
  await reached(page, "Completed");
  await page.locator(".turn-foot a[href^='/runs/']").click();
  await page.waitForURL("**/runs/*");

  const makers = button(page, "Make an eval case");
  await page.locator(".call-head", { hasText: /Denied by/ }).click();
  await makers.nth(1).waitFor();
  await makers.first().click();
  await dialog(page).getByLabel("Suite").fill("whole");
  await save(page, "Add");
  await page.getByText("Added to evals/whole.yaml.").waitFor();
  expect(world.server.read("evals/whole.yaml")).toMatch(/ask: Mark the deal.*calls:.*update_deal_status/s);
  await page.keyboard.press("Escape");

  await makers.last().click();
  await dialog(page).getByLabel("Suite").fill("denied");
  await save(page, "Add");
  await page.getByText("Added to evals/denied.yaml.").waitFor();
  expect(world.server.read("evals/denied.yaml")).toMatch(/never:.*update_deal_status.*lost/s);
});

test("typed answers show a score for each field, the weakest first", async () => {
  world.model.on("Read bill one", ['{"number": "R-1", "total": 10}']);
  world.model.on("Read bill two", ['{"number": "R-2", "total": 21}']);
  const page = await world.page(anna);
  await page.goto("/workbench/reader");
  await button(page, "Run the cases").click();
  const rows = page.getByRole("row", { name: /^output\./ });
  await rows.first().waitFor();
  expect((await rows.allInnerTexts()).join().replace(/\s+/g, " ")).toMatch(/total 1\/2 · 50%.*number 2\/2 · 100%/);
});

test("a tool's draft is the same in two tabs, outlasts both, and ends with the login", async () => {
  const address = "/workbench/office/find_customers";
  const first = await world.page(anna);
  const second = await first.context().newPage();
  for (const page of [first, second]) await page.goto(address);
  await description(second).waitFor();
  await description(first).fill("Finds customers by a draft.");
  await expect.poll(() => description(second).inputValue()).toBe("Finds customers by a draft.");

  const page = await first.context().newPage();
  await Promise.all([first.close(), second.close()]);
  await page.goto(address);
  expect(await description(page).inputValue()).toBe("Finds customers by a draft.");
  await page.goto("/settings");
  await button(page, "Log out").click();
  await page.getByLabel("Password", { exact: true }).waitFor();
  expect(await page.evaluate(() => JSON.stringify({ ...localStorage }))).not.toContain("by a draft");
});
