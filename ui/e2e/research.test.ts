import { expect, test } from "vitest";
import { call, gate } from "./model";
import { picture } from "./tour";
import { anna, button, reached, say, useWorld } from "./world";

const world = useWorld();

test("an uploaded PDF is indexed, and a citation opens its passage and its page", async () => {
  const page = await world.page(anna);
  await page.setContent(
    '<p style="break-after: page">Welcome to the firm.</p><p>The notice period is three months.</p>',
  );
  const buffer = await page.pdf();
  await page.goto("/knowledge/handbook");
  await page.getByRole("link", { name: "payment-terms.md" }).waitFor();
  await page.locator("input[type=file]").setInputFiles([
    { name: "contract.pdf", mimeType: "application/pdf", buffer },
    { name: "damaged.docx", mimeType: "application/octet-stream", buffer: Buffer.from("PK\x03\x04 cut short") },
  ]);
  await page.getByRole("row", { name: /contract\.pdf.*Ready/ }).waitFor();
  await page.getByRole("row", { name: /damaged\.docx.*Unreadable/ }).waitFor();
  await page.getByRole("searchbox", { name: "Try a search" }).fill("notice period");
  await page.keyboard.press("Enter");
  await page.getByText("The notice period is three months.").waitFor();

  world.model.on(
    "How long is the notice?",
    [call("knowledge_search", { query: "notice period" })],
    ["Three months [1], as far as I know [7]."],
  );
  await world.ask(page, "How long is the notice?", "research");
  await reached(page, "Completed");
  expect(await page.locator(".markdown button").allInnerTexts()).toEqual(["1"]);
  expect(await page.locator(".markdown").innerText()).toContain("[7]");
  await page.getByRole("button", { name: /^Source 1/ }).click();
  expect(await page.locator(".passage").innerText()).toContain("three months");
  const original = await page.getByRole("link", { name: "Open the original at page 2" }).getAttribute("href");
  expect(original).toMatch(/#page=2$/);
  expect(await (await page.request.get(original!)).body()).toEqual(buffer);
});

test("a dropped file reaches the agent", async () => {
  world.model.on("Read the list", [call("file_read", { path: "guests.csv" })]);
  const page = await world.page(anna);
  await page.goto("/?agent=research");
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["name;seats\nJürgen;4\n"], "guests.csv"));
    return transfer;
  });
  await page.locator(".start").dispatchEvent("drop", { dataTransfer });
  await say(page, "Read the list");
  await reached(page, "Completed");
  expect(world.model.seen.at(-1)?.results).toContain("Jürgen");
  await page.getByRole("link", { name: /guests\.csv/ }).waitFor();
});

test("a child's calls and approval nest live in its parent's card, beside the plan", async () => {
  const plan = (...states: string[]) =>
    call("update_todos", { todos: states.map((status, i) => ({ title: `Task ${i + 1}`, status })) });
  const child = gate();
  world.model.on(
    "Have the deal closed",
    [plan("in_progress", "pending")],
    [call("delegate", { agent: "sales", task: "Mark Northfield as won" })],
    [plan("done", "done")],
    ["All done."],
  );
  world.model.on(
    "Mark Northfield as won",
    ["Marking it", child.wait, call("update_deal_status", { customer_id: 5, status: "won" })],
    ["It is won."],
  );
  const page = await world.page(anna);
  await world.ask(page, "Have the deal closed", "research");
  const nested = page.getByRole("group", { name: "sales" });
  await nested.getByText("Marking it").waitFor();
  expect(await page.locator(".plan").innerText()).toMatch(/0 of 2.*Task 1.*Task 2/s);
  child.open();
  await nested.getByText("research › sales").waitFor();
  await button(nested, "Approve").click();
  await reached(page, "Completed");
  expect(await page.locator(".plan").innerText()).toContain("2 of 2");
  expect(await nested.count()).toBe(0);
});

test("code shows its output, its picture and its download; the policy page switches it off", async ({ skip }) => {
  const page = await world.page(anna);
  const { sandbox } = (await (await page.request.get("/api/v1/policies/run-code")).json()) as {
    sandbox: { ok: boolean; problem?: string };
  };
  skip(!sandbox.ok && !process.env.WERK_TEST_REQUIRE, sandbox.problem);
  const buffer = await picture(page);
  world.model.on("Draw it", [
    call("run_code", { language: "shell", code: "cp /in/bars.png /out/chart.png; echo $((6 * 7))" }),
  ]);
  await page.goto("/?agent=research");
  await page.locator("input[type=file]").setInputFiles({ name: "bars.png", mimeType: "image/png", buffer });
  await say(page, "Draw it");
  await expect
    .poll(() => page.getByRole("img", { name: "chart.png" }).evaluate((img: HTMLImageElement) => img.naturalWidth))
    .toBe(350);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: /chart\.png/ }).click(),
  ]);
  expect(download.suggestedFilename()).toBe("chart.png");
  await page.locator(".call-head").click();
  await page.getByText("42", { exact: true }).waitFor();

  await page.goto("/settings/run-code");
  await page.getByLabel("Memory").fill("plenty");
  await button(page, "Save").click();
  await page.getByRole("alert").waitFor();
  await page.keyboard.press("Escape");
  await page.getByLabel("Memory").fill("256MB");
  await page.getByRole("switch", { name: "Allow agents to run code" }).uncheck();
  await button(page, "Save").click();
  await button(page, "Save the change").click();
  await page.getByText("Saved to werk.yaml.").waitFor();
  await world.ask(page, "Anything else?", "research");
  await reached(page, "Completed");
  expect(world.model.seen.at(-1)?.tools).not.toContain("run_code");
});
