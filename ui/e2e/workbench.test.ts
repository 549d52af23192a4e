import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { findings } from "./findings";
import { call, gate } from "./model";
import { anna, button, useWorld } from "./world";

const firms = ["Adler", "Brandt", "Claus", "Dorn", "Ebert", "Falk"];
const rule = "Leave out the legal form, such as GmbH.";

const world = useWorld({
  prepare: (server) => {
    const cases = firms.map((name) => ({
      ask: `Is ${name} GmbH a customer?`,
      calls: [{ tool: "find_customers", input: { name } }],
    }));
    server.write("evals/firms.yaml", JSON.stringify({ agent: "office", cases }));
  },
});

/** The model leaves out the legal form only if the definition that it is sent says so. */
function followsTheDefinition(name: string): void {
  world.model.reading(`Is ${name} GmbH a customer?`, (definitions) => [
    [call("find_customers", { name: definitions.includes("legal form") ? name : `${name} GmbH` })],
    ["Yes."],
  ]);
}

const description = (page: Page) => page.getByRole("textbox", { name: "Description" }).first();
const dialog = (page: Page) => page.getByRole("dialog");
const save = (page: Page) => button(dialog(page), "Save the change").click();

async function withCrmRestored(work: () => Promise<void>): Promise<void> {
  const saved = world.server.read("integrations/crm.yaml");
  await work().finally(() => world.server.write("integrations/crm.yaml", saved));
}

test("from no suite to a failing case, an edited description and a passing case", () =>
  withCrmRestored(async () => {
    followsTheDefinition("Schulz");
    const page = await world.page(anna);
    await page.addInitScript(axe.source);
    const saved = world.server.read("integrations/crm.yaml");
    await page.goto("/agents/sales");
    await page.getByRole("link", { name: "Improve and test" }).click();

    await button(page, "Add a case").click();
    await dialog(page).getByLabel("Message").fill("Is Schulz GmbH a customer?");
    await dialog(page).getByLabel("Right calls").selectOption("calls");
    await dialog(page).getByLabel("Tool").selectOption("find_customers");
    await dialog(page).getByLabel("name", { exact: true }).fill("Schulz");
    expect(await findings(page)).toEqual([]);
    await button(dialog(page), "Continue").click();
    await save(page);
    await button(page, "Run the cases").click();
    await page.getByText("0 passed, 1 failed").waitFor();

    await page.getByRole("link", { name: "find_customers.name" }).click();
    await page.getByRole("group", { name: "name" }).locator("textarea:focus").waitFor();
    const text = await description(page).inputValue();
    await description(page).fill("Finds customers.");
    await page.locator(".findings li[title=short-description]").waitFor();
    await description(page).fill(`${text} ${rule}`);
    await page.getByText("Draft: 1 change, +10 tokens").waitFor();
    await page.reload();
    expect(await description(page).inputValue()).toContain(rule);

    await button(page, "Test the draft").click();
    await page.getByText("Of 1 case, 1 got better and 0 got worse.").waitFor();
    await page.getByText("That could be chance").waitFor();
    await page.getByText("“Before” is an earlier result").waitFor();
    expect(world.server.read("integrations/crm.yaml")).toBe(saved);
    expect(await findings(page)).toEqual([]);

    await button(page, "Keep").click();
    await dialog(page).getByText(rule).waitFor();
    await save(page);
    await page.getByText("Saved in integrations/crm.yaml.").waitFor();
    await button(page, "Run the cases").click();
    await page.getByText("100%: 1 passed, 0 failed").waitFor();

    world.server.write("evals/sales.yaml", `# Ours.\n${world.server.read("evals/sales.yaml")}`);
    await button(page, "Edit Is Schulz GmbH a customer?").click();
    await dialog(page).getByLabel("Right calls").selectOption("none");
    await button(dialog(page), "Continue").click();
    await save(page);
    await page.getByText("The cases have changed").waitFor();
    expect(world.server.read("evals/sales.yaml")).toMatch(/^# Ours\.[^]*calls: \[\]/);
    await button(page, "Delete Is Schulz GmbH a customer?").click();
    await button(dialog(page), "Delete").click();
    await page.getByText("No cases yet").waitFor();
  }));

test("a draft over several tools meets a mistake and a colleague's change, and is dropped", () =>
  withCrmRestored(async () => {
    const page = await world.page(anna);
    await page.goto("/workbench/office/ask_user");
    await page.getByText("This tool is part of werk").waitFor();
    await page.getByLabel("Tool", { exact: true }).selectOption("update_deal_status");
    await page.getByRole("textbox", { name: "Examples" }).fill('{"customer_id": 3, "status": "maybe"}');
    await page.locator(".findings li.danger").waitFor();
    expect(await button(page, "Keep").isDisabled()).toBe(true);
    await page.getByRole("textbox", { name: "Examples" }).fill('{"customer_id": 3, "status": "lost"}');

    await page.getByLabel("Tool", { exact: true }).selectOption("find_customers");
    await description(page).fill("Mine.");
    await page.getByText("Draft: 2 changes").waitFor();
    world.server.write(
      "integrations/crm.yaml",
      world.server.read("integrations/crm.yaml").replace("Finds customers", "Seeks customers"),
    );
    await page.reload();
    await page.getByRole("alert").getByText("Seeks customers by name").waitFor();
    await button(page, "Replace it with mine").click();
    await button(page, "Keep").click();
    await dialog(page).getByText("description: Mine.").waitFor();
    await button(dialog(page), "Cancel").click();

    await button(page, "Drop").click();
    await button(dialog(page), "Drop").click();
    await page.getByRole("region", { name: "Draft" }).waitFor({ state: "detached" });
    expect(await description(page).inputValue()).toContain("Seeks customers");
  }));

test("a tuning can be stopped, and its proposal arrives as a draft", async () => {
  firms.forEach(followsTheDefinition);
  const slow = gate();
  const proposal = { changes: [{ tools: ["find_customers"], parameter: "name", description: `The name. ${rule}` }] };
  world.model.on("The tools that you may change", [slow.wait, JSON.stringify(proposal)]);
  const page = await world.page(anna);
  await page.goto("/workbench/office/find_customers?suite=firms");
  const tune = async () => {
    await button(page, "Tune").click();
    await button(dialog(page), "Start").click();
    await page.getByText("writing a proposal").waitFor();
  };
  await tune();
  await button(page, "Stop").click();
  await page.getByText("It was stopped before its end.").waitFor();

  await tune();
  await page.reload();
  await page.getByText("of at most $2.00").waitFor();
  slow.open();
  await page.getByText("Of 6 cases, 6 got better").waitFor();
  await page.getByText("Draft: 1 change").waitFor();
  expect(
    await page.getByRole("group", { name: "name" }).getByLabel("Description", { exact: true }).inputValue(),
  ).toContain(rule);
  expect(world.server.read("integrations/crm.yaml")).not.toContain(rule);
});

test("a case keeps its attachment through an edit, and what was typed through a conflict", async () => {
  const suite = (total: string) =>
    `agent: office\ncases:\n  - name: Note\n    ask: Read the note.\n    attachments: [note.txt]\n    answer: "${total}"\n`;
  world.server.write("evals/note.txt", "The total is 12.");
  world.server.write("evals/notes.yaml", suite("12"));
  const page = await world.page(anna);
  await page.goto("/evals/suites/notes");
  await button(page, "Edit Note").click();
  await dialog(page).getByLabel("Message").fill("Read this note.");
  world.server.write("evals/notes.yaml", suite("13"));
  await button(dialog(page), "Continue").click();
  await dialog(page).getByText("Someone has changed this case").waitFor();
  await button(dialog(page), "Continue").click();
  await dialog(page).getByText('"13"').waitFor();
  await save(page);
  await dialog(page).waitFor({ state: "detached" });
  expect(world.server.read("evals/notes.yaml")).toMatch(/ask: "?Read this note[^]*attachments: \["?note.txt/);
});

test("a draft outlasts leaving the page and renaming its agent", async () => {
  world.server.write("agents/desk.yaml", "model: claude-sonnet-5-6\ntools: {integrations: [crm]}\n");
  const page = await world.page(anna);
  await page.goto("/workbench/desk/find_customers");
  await description(page).fill("Mine.");
  await page.getByRole("link", { name: "desk", exact: true }).click();
  await button(page, "Rename").click();
  await dialog(page).getByLabel("Name").fill("counter");
  await dialog(page).locator("button[type=submit]").click();
  await save(page);
  await page.getByRole("heading", { name: "counter", level: 1 }).waitFor();
  await page.getByRole("link", { name: "Improve and test" }).click();
  await page.getByText("Draft: 1 change").waitFor();
  expect(await description(page).inputValue()).toBe("Mine.");
});

test("an eval of only errors has no score, and says why", async () => {
  world.model.on("Is anybody there?", ["Yes."]);
  world.model.failures.set("Is anybody there?", 401);
  world.server.write("evals/down.yaml", "agent: office\ncases:\n  - {ask: 'Is anybody there?', calls: []}\n");
  const page = await world.page(anna);
  await page.goto("/workbench/office?suite=down");
  await button(page, "Run the cases").click();
  await page.locator(".notice", { hasText: "No score: 0 passed, 0 failed, 1 error" }).getByText("401").waitFor();
  await page.goto("/evals");
  await page.getByRole("row", { name: /down/ }).getByText("No score").waitFor();
});

test("one mistake in two tools is one finding, and each field has a score", async () => {
  const cases = [
    { ask: "Remind R-7", calls: [{ tool: "send_reminder", input: { number: "R-2026-0007" } }] },
    { ask: "Look up Gerber", calls: [{ tool: "find_customers", input: { name: "Gerber" } }] },
  ];
  for (const { ask } of cases) world.model.on(ask, ["I cannot."]);
  world.server.write("evals/numbers.yaml", JSON.stringify({ agent: "office", cases }));
  const page = await world.page(anna);
  await page.goto("/workbench/office?suite=numbers");
  await button(page, "Run the cases").click();
  await page.getByRole("row", { name: "send_reminder.number 0/1" }).waitFor();
  expect(await page.locator(".advice li").allInnerTexts()).toEqual([
    "Missing call (2×): send_reminder, find_customers",
  ]);
});

test("in a read-only folder the draft is given as a patch, and ends once the file says the same", () =>
  withCrmRestored(async () => {
    const page = await world.page(anna);
    const folder = world.server.path("integrations");
    chmodSync(folder, 0o555);
    await page.goto("/workbench/office/find_customers");
    const name = page.getByRole("group", { name: "name" }).getByRole("textbox", { name: "Description" });
    await name.fill(rule);
    await button(page, "Keep").click();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Download the patch" }).click(),
    ]);
    await page.reload();
    await page.getByText("Draft: 1 change").waitFor();

    chmodSync(folder, 0o755);
    execFileSync("git", ["apply", await download.path()], { cwd: world.server.path(".") });
    await page.reload();
    expect(await name.inputValue()).toBe(rule);
    expect(await page.getByRole("region", { name: "Draft" }).count()).toBe(0);
  }));
