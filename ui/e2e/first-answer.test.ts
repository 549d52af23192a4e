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
  // Like a real model, it words its query anew each time, and sometimes looks around first.
  let asked = 0;
  world.model.reading(ask, (definitions) => [
    [call("query_shop", { query: `SELECT sum(total_cents) AS total_${++asked} FROM orders` })],
    ...(definitions.includes("Totals are in cents")
      ? [[call("query_shop", { query: "SELECT count(*) FROM orders" })], ["It is 64.37 euros."]]
      : [["It is 6437 euros."]]),
  ]);
  const dialog = page.getByRole("dialog").last();
  await world.ask(page, ask, "assistant");
  await button(page, "Make an eval case").click();
  await dialog.getByLabel("A right answer contains", { exact: true }).fill("64.37");
  await button(dialog, "Add").click();
  await button(dialog, "Save the change").click();
  await page.getByRole("link", { name: "Improve and test" }).click();
  expect(world.server.read("evals/assistant.yaml")).not.toContain("SELECT");
  expect(await page.getByRole("combobox", { name: "Tool" }).inputValue()).toBe("query_shop");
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

async function isLedFromARefusedKey(page: Page): Promise<void> {
  world.model.on("Is the key right?");
  world.model.failures.set("Is the key right?", 401);
  await world.ask(page, "Is the key right?", "assistant");
  await page.getByRole("link", { name: "Replace it under Systems" }).click();
  await button(page.getByRole("group", { name: "ANTHROPIC_API_KEY" }), "Replace").waitFor();
}

async function movesTheDatabase(page: Page, address: string): Promise<void> {
  await page.locator(".tile", { hasText: "shop" }).click();
  await button(page, "Change the address").click();
  await fill(page, { Address: address + "s", User: "shop", Password: databasePassword });
  await button(page.getByRole("dialog"), "Review the change").click();
  await page.getByText("The server has no database of this name").waitFor();
  await button(page, "Back").click();
  await fill(page, { Address: address });
  await button(page.getByRole("dialog"), "Review the change").click();
  await button(page, "Save the change").click();
  await page.getByText("shop answers.").waitFor();
  expect(world.server.read("integrations/shop.yaml")).toMatch(/@localhost:.*Totals are in cents/s);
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
  await steps.getByText("You get a key from its provider.").waitFor();
  // Only the test needs this: it stands in for Anthropic. With such an address the key is optional, and still offered.
  world.server.write(".env", world.server.read(".env") + `ANTHROPIC_BASE_URL=${world.model.url}\n`);
  await page.request.get("/api/v1/secrets"); // It reads the files at once.
  await page.reload();
  await steps.getByText("Skip this if that needs no key.").waitFor();
  await button(steps, "Enter the key").click();
  await fill(page, { "Key or password": modelKey });
  await button(page, "Review the change").click();
  await dialog.getByText("never shown again: ANTHROPIC_API_KEY").waitFor();
  await button(dialog, "Save the change").click();
  await steps.getByRole("img", { name: "Done" }).waitFor();

  await page.getByRole("link", { name: "Systems" }).click();
  const iconOfButton = await page.locator(".empty .button svg").boundingBox();
  expect(iconOfButton?.height).toBeLessThan(24);
  await page.goBack();

  await steps.getByRole("link", { name: "Connect" }).click();
  const address = `postgres://${new URL(database.url).host}/shop`;
  await fill(page, { Name: "Shop", Address: address + "s", User: "shop", Password: databasePassword });
  await button(page, "Test the connection").click();
  await page.getByRole("alert").getByText("The server has no database of this name").waitFor();
  expect(await page.getByLabel("Password").inputValue()).toBe(databasePassword);
  await fill(page, { Address: address });
  await button(page, "Test the connection").click();

  await page.getByRole("checkbox", { name: /find_customers/ }).uncheck();
  await button(page, "Review the change").click();
  await dialog.getByText("integrations/shop.yaml (new)").waitFor();
  expect(await dialog.innerText()).toMatch(/\+\s+integrations: \[shop\][^]*free_query: true[^]*SYSTEM_SHOP_PASSWORD/);
  await page.setViewportSize({ width: 1280, height: 600 });
  const saving = (await button(dialog, "Save the change").boundingBox())!;
  expect(saving.y + saving.height).toBeLessThan(page.viewportSize()!.height);
  await button(dialog, "Save the change").click();
  await expect.poll(() => steps.getByRole("img", { name: "Done" }).count()).toBe(3);

  const query =
    "SELECT sum(total_cents) AS cents FROM orders JOIN customers c ON c.id = customer_id WHERE name = 'Meyer'";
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

  expect(agent).not.toContain("time zone is Local");

  await mendsAWrongAnswer(page);
  await isLedFromARefusedKey(page);
  await movesTheDatabase(page, address.replace("127.0.0.1", "localhost"));

  const stored = await page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  const fetched = await Promise.all(["/systems", "/secrets", "/export?format=jsonl"].map(get));
  const seen = [
    await answers(),
    ...fetched,
    agent,
    stored,
    world.server.log,
    world.server.read("integrations/shop.yaml"),
  ].join();
  for (const secret of [modelKey, "w0rd"]) {
    expect(world.server.read(".env")).toContain(secret);
    expect(seen).not.toContain(secret);
  }
});
