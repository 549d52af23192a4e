import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { call, gate } from "./model";
import { anna, ben, button, reached, say, useWorld } from "./world";

// The tests tell one story, which begins with a bare project.
const world = useWorld({ prepare: (server) => server.init() });

const exists = (agent: string) => existsSync(world.server.path(`agents/${agent}.yaml`));
const dialog = (page: Page) => page.getByRole("dialog").last();
const changedLines = (page: Page) => page.locator(".diff pre :is(.success, .danger)").allTextContents();

async function giveName(page: Page, name: string) {
  await dialog(page).getByLabel("Name").fill(name);
  await button(page, "Continue").click();
}

async function save(page: Page, confirm = "Save the change") {
  await button(page, confirm).click();
  await expect.poll(() => page.locator("dialog").count()).toBe(0);
}

test("an admin makes an agent, and a refusal loses nothing that was typed", async () => {
  const page = await world.page(anna);
  await page.goto("/agents");
  await button(page, "New agent").click();
  await page.getByLabel("Instructions").fill("Help with travel.");
  await giveName(page, "Assistant");
  await page.getByText("This name is taken by agents/assistant.yaml").waitFor();
  await button(page, "Back").click();
  await page.getByLabel("Model").fill("claude-sonet-5-6");
  await giveName(page, "travel");
  await page.getByText("could not run with this model, so nothing was saved").waitFor();
  await button(page, "Back").click();
  await page.getByLabel("Model").fill("claude-sonnet-5-6");
  await button(page, "Continue").click();

  await page.getByText("agents/travel.yaml (new)").waitFor();
  expect(await changedLines(page)).toEqual(["+model: claude-sonnet-5-6\n", "+instructions: Help with travel.\n"]);
  expect(exists("travel")).toBe(false);
  await save(page);
  await page.waitForURL("**/agents/travel/tools");
  await page.getByRole("switch", { name: "Ask the user" }).check();
  await button(page, "Save").click();
  await save(page);
  await page.getByRole("main").getByRole("link", { name: "New chat" }).click();
  await say(page, "Hello");
  await reached(page, "Completed");
  expect(world.model.seen.at(-1)?.tools).toContain("ask_user");
});

test("a misspelt model and a bad limit are refused in the reader's words", async () => {
  const before = world.server.read("agents/travel.yaml");
  const page = await world.page(anna, { locale: "de-DE" });
  await page.goto("/agents/travel");
  await page.getByLabel("Modell").fill("claude-sonet-5-6");
  await button(page, "Speichern").click();
  await dialog(page).getByText("Prüfen Sie die Schreibweise").waitFor();
  await button(page, "Zurück").click();
  await page.getByLabel("Modell").fill("claude-sonnet-5-6");
  await page.getByLabel("Schritte").fill("1,5");
  await button(page, "Speichern").click();
  expect(await dialog(page).getByRole("alert").innerText()).toBe("„Schritte“ muss eine ganze Zahl sein.");
  expect(world.server.read("agents/travel.yaml")).toBe(before);
});

test("instructions outlast leaving the page, and typing during a save", async () => {
  const page = await world.page(anna);
  const instructions = page.getByLabel("Instructions");
  await page.goto("/agents/travel");
  await instructions.fill("Help with trains.");
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("heading", { name: "Runs" }).waitFor();
  await page.goBack();
  expect(await instructions.inputValue()).toBe("Help with trains.");

  const slow = gate();
  await page.route(/[?&]base=/, (route) => slow.wait().then(() => route.continue()));
  await button(page, "Save").click();
  await button(page, "Save the change").click();
  await page.keyboard.press("Escape");
  await instructions.fill("Help with trains and ferries.");
  const answered = page.waitForResponse(/[?&]base=/);
  slow.open();
  await (await answered).finished();
  expect(world.server.read("agents/travel.yaml")).toContain("Help with trains.");
  await button(page, "Save").click();
  await save(page);
  expect(world.server.read("agents/travel.yaml")).toContain("Help with trains and ferries.");
});

test("an agent is kept to a team, and a member can change nothing", async () => {
  const [page, member] = [await world.page(anna), await world.page(ben)];
  const keepTo = async (teams: string) => {
    await page.getByLabel("Teams").fill(teams);
    await button(page, "Save").click();
    await save(page);
    await member.goto("/?agent=travel");
  };
  await page.goto("/agents/travel");
  await keepTo("acounting");
  await page.getByText("No account has these yet: acounting").waitFor();
  await member.getByText("You may not use the agent travel").waitFor();
  await keepTo("Accounting");
  expect(await page.getByText("No account has these yet").count()).toBe(0);
  await say(member, "Hello");
  await reached(member, "Completed");
  await member.goto("/agents/travel");
  await member.getByText("Only admins can change an agent.").waitFor();
  expect(await member.getByRole("button", { name: /^(Copy|Rename|Delete)$/ }).count()).toBe(0);
  await keepTo("");
  expect(world.server.read("agents/travel.yaml")).not.toContain("access");
});

test("a copy has the comments of its original", async () => {
  const page = await world.page(anna);
  await page.goto("/agents/assistant");
  await button(page, "Copy").click();
  await giveName(page, "second");
  await save(page);
  await page.getByRole("heading", { name: "second" }).waitFor();
  expect(world.server.read("agents/second.yaml")).toContain("#");
  expect(world.server.read("agents/second.yaml")).toBe(world.server.read("agents/assistant.yaml"));
});

test("a renamed agent keeps its waiting chat, its links and what was being typed", async () => {
  world.model.on("Book a train", [call("ask_user", { question: "Where to?", choices: ["Bonn", "Kiel"] })]);
  const [page, member] = [await world.page(anna), await world.page(ben)];
  await world.ask(member, "Book a train", "travel");
  await reached(member, "Waiting");

  await page.goto("/agents/travel");
  await page.getByLabel("Instructions").fill("Half a thought");
  await button(page, "Rename").click();
  await giveName(page, "trips");
  await page.getByText("agents/trips.yaml (was agents/travel.yaml)").waitFor();
  await save(page);
  await page.getByRole("heading", { name: "trips" }).waitFor();
  expect([exists("travel"), exists("trips")]).toEqual([false, true]);
  expect(await page.getByLabel("Instructions").inputValue()).toBe("Half a thought");
  await button(page, "Save").click();
  await save(page);

  await button(member, "Kiel").click();
  await reached(member, "Completed");
  await say(member, "Thanks");
  await member.locator(".turn-foot").nth(1).waitFor();
  await member.goto("/agents/travel/tools");
  await member.waitForURL("**/agents/trips/tools");
  await member.goto("/?agent=travel");
  expect(await member.getByRole("combobox", { name: "Agent" }).inputValue()).toBe("trips");
});

test("deleting an agent says what it cancels, and leaves its chats to read", async () => {
  const [page, member] = [await world.page(anna), await world.page(ben)];
  await world.ask(member, "Book a train", "trips");
  await reached(member, "Waiting");

  await page.goto("/agents/trips");
  await page.getByLabel("Instructions").fill("Never saved");
  await button(page, "Delete").click();
  await page.getByText("This stops 1 run that has not ended").waitFor();
  await save(page, "Delete the agent");
  await expect.poll(() => page.locator(".tile h2").allInnerTexts()).toEqual(["assistant", "second"]);
  await reached(member, "Stopped");
  await say(member, "Hello?");
  await member.getByText("There is no agent trips").waitFor();

  await button(page, "New agent").click();
  await giveName(page, "trips");
  await save(page);
  await page.getByRole("link", { name: "General" }).click();
  expect(await page.getByLabel("Instructions").inputValue()).not.toBe("Never saved");
});

test("in a read-only folder the page gives a patch that git applies", async () => {
  const page = await world.page(anna);
  chmodSync(world.server.path("agents"), 0o555);
  await page.goto("/agents/second");
  await page.getByLabel("Description").fill("Kümmert sich um 100 % der Fälle #1");
  await button(page, "Save").click();
  await page.getByText("Not saved: the server cannot write these files").waitFor();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download the patch" }).click(),
  ]);
  expect(world.server.read("agents/second.yaml")).not.toContain("Fälle");

  chmodSync(world.server.path("agents"), 0o755);
  execFileSync("git", ["apply"], { cwd: world.server.path("."), input: readFileSync(await download.path()) });
  page.on("dialog", (warning) => void warning.accept());
  await page.reload();
  await page.locator(".page-header").getByText("Kümmert sich um 100 % der Fälle #1").waitFor();
  expect(await page.locator(".save-bar").count()).toBe(0);
});

test("after the last agent is deleted, the app offers to make one", async () => {
  const page = await world.page(anna);
  for (const agent of ["assistant", "second", "trips"]) {
    await page.goto(`/agents/${agent}`);
    await button(page, "Delete").click();
    await save(page, "Delete the agent");
  }
  await page.getByText("No agents yet").waitFor();
  await page.goto("/");
  await button(page, "New agent").click();
  await giveName(page, "first");
  await save(page);
  await page.waitForURL("**/agents/first/tools");
});
