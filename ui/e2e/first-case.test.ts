import { afterAll, expect, test } from "vitest";
import { call } from "./model";
import { startPostgres } from "./postgres";
import { anna, button, useWorld } from "./world";

const database = await startPostgres(`
  CREATE TABLE orders (id int PRIMARY KEY, customer text, total int);
  INSERT INTO orders VALUES (1, 'Meyer', 12000), (2, 'Schulz', 34050)`);
afterAll(database.close);

const world = useWorld({
  prepare: (server) => {
    server.init();
    server.werk("init", "--from", database.url);
  },
});

test("on drafted PostgreSQL tools, links lead from a wrong answer to a description and a passing case", async () => {
  const ask = "What is our revenue?";
  world.model.reading(ask, (definitions) => [
    [call("query_shop", { query: "SELECT sum(total) FROM orders" })],
    [definitions.includes("in cents") ? "It is 460.50 euros." : "It is 46050 euros."],
  ]);
  const page = await world.page(anna);
  const dialog = page.getByRole("dialog");
  await page.goto("/agents/shop");
  await page.getByRole("link", { name: "Improve and test" }).click();

  await button(page, "Add a case").click();
  await dialog.getByLabel("Message").fill(ask);
  await dialog.getByLabel("The answer contains").fill("460.50");
  await button(dialog, "Continue").click();
  await button(dialog, "Save the change").click();
  await button(page, "Run the cases").click();
  await button(page, `${ask} Failed`).click();
  await page.getByText("It is 46050 euros.", { exact: true }).waitFor();
  expect(await page.getByText("No calls").count()).toBe(0);
  expect(world.model.seen.findLast((request) => request.ask === ask)?.results).toContain("46050");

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
});
