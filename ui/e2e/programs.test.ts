import { expect, test } from "vitest";
import { call } from "./model";
import { anna, button, reached, useWorld } from "./world";

const world = useWorld({
  prepare: (server) => server.write("agents/office.yaml", server.read("agents/office.yaml") + "  programs: true\n"),
});

const findAll = `const names = ["Meyer", "Schulz"];
const found = await Promise.all(names.map((customer) => tools.find_open_invoices({ customer })));
const rows = found.flatMap((result) => result.rows);`;

test("a program's writes are approved together, and its closed card says what was not done", async () => {
  const code = `${findAll}\nfor (const { number } of rows) await tools.send_reminder({ number });`;
  world.model.on("Remind them all", [call("run_program", { code })], ["One reminder went out."]);
  const page = await world.page(anna);
  await world.ask(page, "Remind them all");
  await page.locator(".tally", { hasText: "3 ×" }).waitFor();
  await button(page, "Approve").nth(2).waitFor();
  await button(page, "Approve").first().click();
  await page.locator(".tally li", { hasText: /reminder.*1 × Done/s }).waitFor();
  await button(page, "Deny").first().click();
  await page.keyboard.press("Enter");
  await reached(page, "Completed");

  expect(world.server.mails).toHaveLength(1);
  expect(await page.locator(".tally").innerText()).toMatch(/1 × Done\s+1 × Denied\s+1 × Not reached/);
  await page.getByText("The program stopped with an error in line 4.").waitFor();
});

test("a chart and a download stay in sight, and an admin saves the program as a workflow", async () => {
  const code = `${findAll}
chart({ type: "bar", title: "Open invoices", x: "number", y: "amount", rows });
await save("open.xlsx", rows);
return { total: sum(rows.map((row) => row.amount)) };`;
  world.model.on("Chart them", [call("run_program", { code })], ["Here they are."]);
  const page = await world.page(anna);
  await world.ask(page, "Chart them");
  await reached(page, "Completed");
  await page.getByRole("img", { name: "Open invoices" }).waitFor();
  expect(await page.getByRole("link", { name: /open\.xlsx/ }).count()).toBe(1);
  await button(page, "Show as table").click();
  await page.getByRole("cell", { name: "4,890.90" }).waitFor();

  await page.locator(".call-head").first().click();
  await button(page, "Save as workflow").click();
  await page.getByRole("textbox", { name: "Name" }).fill("open_items");
  await button(page, "Save").click();
  await button(page, "Save the change").click();
  await page.getByText("Saved as workflows/open_items.yaml").waitFor();
  await page.goto("/workflows/open_items");
  await page.locator(".step", { hasText: "find_open_invoices" }).waitFor();
});
