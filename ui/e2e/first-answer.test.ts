import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { call } from "./model";
import { startPostgres } from "./postgres";
import { password } from "./server";
import { fill, recordAnswers, shopTables } from "./shop";
import { anna, button, say, useWorld } from "./world";

const world = useWorld({
  accounts: false,
  prepare: (server) => {
    server.init();
    server.withModel = false;
  },
});

const modelKey = "sk-ant-typed-into-the-app";
const databasePassword = "p@ss/w0rd#of the $hop";

/** Follows links alone from a wrong answer to a description, and on to a passing case. */
async function mendsAWrongAnswer(page: Page): Promise<void> {
  const ask = "What is our revenue?";
  world.model.reading(ask, (definitions) => [
    [call("query_shop", { query: "SELECT sum(total_cents) FROM orders" })],
    [definitions.includes("Totals are in cents") ? "It is 64.37 euros." : "It is 6437 euros."],
  ]);
  const dialog = page.getByRole("dialog");
  await page.getByRole("link", { name: "Agents", exact: true }).click();
  await page.locator(".tile", { hasText: "assistant" }).click();
  await page.getByRole("link", { name: "Improve and test" }).click();

  await button(page, "Add a case").click();
  await dialog.getByLabel("Message").fill(ask);
  await dialog.getByLabel("The answer contains").fill("64.37");
  await button(dialog, "Continue").click();
  await button(dialog, "Save the change").click();
  await button(page, "Run the cases").click();
  await button(page, `${ask} Failed`).click();
  await page.getByText("It is 6437 euros.", { exact: true }).waitFor();
  expect(await page.getByText("No calls").count()).toBe(0);
  expect(world.model.seen.findLast((request) => request.ask === ask)?.results).toContain("6437");

  await page.locator(".advice li", { hasText: "Wrong answer" }).getByRole("link", { name: "query_shop" }).click();
  await page.locator("textarea:focus").fill("Totals are in cents.");
  await button(page, "Test the draft").click();
  await page.getByText("1 got better and 0 got worse").waitFor();
  await button(page, "Keep").click();
  await button(dialog, "Save the change").click();
  await page.getByText("Saved in integrations/shop.yaml.").waitFor();
  await button(page, "Run the cases").click();
  await button(page, `${ask} Passed`).waitFor();
  expect(world.server.read("integrations/shop.yaml")).toContain("Totals are in cents.");
}

test("from werk init with no key to an answer from PostgreSQL and a passing case, with no editor", async () => {
  const database = await startPostgres(shopTables);
  onTestFinished(database.close);
  const page = await world.page();
  const answers = recordAnswers(page);
  const dialog = page.getByRole("dialog", { name: "Review the change" });

  await page.goto(world.server.setupLink);
  await fill(page, { Name: "Anna Berger", Email: anna, Password: password });
  await page.locator("button[type=submit]").click();

  const steps = page.getByRole("region", { name: "First steps" });
  await button(steps, "Enter the key").click();
  await fill(page, { "Key or password": modelKey });
  // Only the test needs this: it stands in for Anthropic. It comes late, since with an address werk asks for no key.
  world.server.write(".env", world.server.read(".env") + `ANTHROPIC_BASE_URL=${world.model.url}\n`);
  await button(page, "Review the change").click();
  await dialog.getByText("never shown again: ANTHROPIC_API_KEY").waitFor();
  await button(dialog, "Save the change").click();
  await steps.getByRole("img", { name: "Done" }).waitFor();

  await steps.getByRole("link", { name: "Connect" }).click();
  const address = `postgres://${new URL(database.url).host}/shop`;
  await fill(page, { Name: "shop", Address: address + "s", User: "shop", Password: databasePassword });
  await button(page, "Test the connection").click();
  await page.getByRole("alert").getByText("The server has no database of this name").waitFor();
  expect(await page.getByLabel("Password").inputValue()).toBe(databasePassword);
  await fill(page, { Address: address });
  await button(page, "Test the connection").click();

  await page.getByRole("checkbox", { name: /find_customers/ }).uncheck();
  await button(page, "Review the change").click();
  await dialog.getByText("integrations/shop.yaml (new)").waitFor();
  expect(await dialog.innerText()).toMatch(/\+\s+integrations: \[shop\][^]*free_query: true[^]*SYSTEM_SHOP_PASSWORD/);
  await button(dialog, "Save the change").click();
  await expect.poll(() => steps.getByRole("img", { name: "Done" }).count()).toBe(3);

  const query = "SELECT sum(total_cents) AS cents FROM orders JOIN customers c ON c.id = customer_id WHERE name = 'Meyer'";
  world.model.on("What has Meyer ordered", [call("query_shop", { query })], ["Meyer has ordered goods for 55.37."]);
  await say(page, "What has Meyer ordered in all?");
  await page.getByText("Meyer has ordered goods for 55.37.").waitFor();
  const { results, tools } = world.model.seen.at(-1)!;
  expect(results).toContain("5537");
  expect(tools).toContain("find_orders");
  expect(tools).not.toContain("find_customers");

  const get = async (path: string) => (await page.request.get("/api/v1" + path)).text();
  const agent = await get("/agents/assistant");
  for (const known of ["With VAT", "One row for each order"]) expect(agent).toContain(known);
  expect(agent).toMatch(/customer_id[^,]*customers/);

  await mendsAWrongAnswer(page);

  const stored = await page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  const fetched = await Promise.all(["/systems", "/secrets", "/export?format=jsonl"].map(get));
  const seen = [await answers(), ...fetched, agent, stored, world.server.log, world.server.read("integrations/shop.yaml")].join();
  for (const secret of [modelKey, "w0rd"]) {
    expect(world.server.read(".env")).toContain(secret);
    expect(seen).not.toContain(secret);
  }
});
