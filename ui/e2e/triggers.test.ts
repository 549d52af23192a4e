import { expect, test } from "vitest";
import { anna, ben, button, useWorld } from "./world";

const token = "a-token-of-some-length";
const order = (output: string) => `trigger: {webhook: {secret: ${token}, signature: token}}
input_schema: {type: object, properties: {id: {type: string}}}
steps: [{id: found, program: return 1}]
output: "${output}"`;

const world = useWorld({
  prepare: (server) => {
    server.write("workflows/order.yaml", order("{{ int(input.id) }}"));
    server.write("workflows/invoices.yaml", order("1").replace("trigger: {", "trigger: {as: gone@example.com, "));
    server.write("workflows/nightly.yaml", "schedule: {cron: '0 3 * * *'}\nsteps: [{id: found, program: return 1}]");
  },
});

async function deliver(id: unknown): Promise<number> {
  const request = { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify({ id }) };
  return (await fetch(`${world.server.url}/api/v1/hooks/order`, request)).status;
}

test("an admin sees what has failed, pauses a trigger, and runs a delivery again", async () => {
  expect([await deliver("1"), await deliver("A-17"), await deliver(3)]).toEqual([202, 202, 422]);
  const page = await world.page(anna);
  await page.goto("/triggers");
  await page.getByRole("link", { name: "A run of order has failed" }).waitFor();
  expect(await page.getByRole("row", { name: /A run of order has failed/ }).innerText()).toMatch(
    /failed\s+Technical details/,
  );
  await page.getByRole("row", { name: /invoices.*Failing/ }).waitFor();
  expect(await page.getByRole("link", { name: /Triggers/ }).innerText()).toMatch(/[23]/);

  await page.getByRole("link", { name: "order", exact: true }).click();
  await button(page, "Pause").click();
  await button(page, "Resume").waitFor();
  expect(await deliver("4")).toBe(202);
  await page.getByRole("row", { name: /"4".*Waiting/ }).waitFor();
  expect(await deliver("unwanted")).toBe(202);
  await button(page.getByRole("row", { name: /unwanted.*Waiting/ }), "Discard").click();
  await button(page.getByRole("dialog"), "Discard").click();
  await page.getByRole("row", { name: /Erased.*discarded it.*No run/ }).waitFor();

  world.server.write("workflows/order.yaml", order("{{ input.id }}"));
  await button(page, "Resume").click();
  await page.getByRole("row", { name: /4.*Completed/ }).waitFor();
  await button(page, "Run again").click();
  await button(page.getByRole("dialog"), "Start").click();
  await page.getByRole("row", { name: /A-17.*Completed/ }).waitFor();
});

test("a member starts a workflow with a file, and has no triggers page", async () => {
  const page = await world.page(ben);
  await page.goto("/workflows/nightly");
  await button(page, "Start").click();
  await page
    .locator("dialog input[type=file]")
    .setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("a") });
  await page.locator("dialog .chip:not(:has(.spinner))", { hasText: "a.txt" }).waitFor();
  const started = page.waitForRequest(
    (request) => request.method() === "POST" && request.url().endsWith("/nightly/runs"),
  );
  await button(page.getByRole("dialog"), "Start").click();
  expect((await started).postData()).toMatch(/"attachments":\s*\[\s*"file_/);
  expect(await page.getByRole("link", { name: /Triggers/ }).count()).toBe(0);
});

test("the inbox tells an admin of alerts where that moves no row", async () => {
  expect(await deliver(5)).toBe(422);
  const page = await world.page(anna);
  await page.goto("/inbox");
  await page
    .locator(".desk-foot")
    .getByRole("link", { name: /about unattended work/ })
    .click();
  await page.waitForURL("**/triggers");
});
