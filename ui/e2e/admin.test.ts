import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call, gate } from "./model";
import { password } from "./server";
import { anna, ben, button, reached, say, useWorld } from "./world";

const world = useWorld({ accounts: false });

// The later tests use the accounts that this one makes.
test("the printed link makes the first admin, who invites a member", async () => {
  const page = await world.page();
  await page.goto(world.server.setupLink);
  await page.getByLabel("Name").fill("Anna Berger");
  await page.getByLabel("Email").fill(anna);
  await page.getByLabel("Password").fill(password);
  await button(page, "Create account").click();
  await page.getByRole("link", { name: /Anna Berger/ }).click();
  await page.getByRole("link", { name: "Users" }).click();
  await button(page, "Invite user").click();
  await page.getByLabel("Email").fill(ben);
  await page.getByLabel("Teams").fill("accounting; sales");
  await page.keyboard.press("Enter");
  const link = await page.locator("dialog pre").innerText();

  const invited = await world.page(undefined, { locale: "de-AT" });
  await invited.goto(link);
  await invited.getByRole("link", { name: "Passwort festlegen" }).click();
  await invited.getByText("Mitglied · accounting · sales").waitFor();
  expect(await invited.getByRole("link", { name: /Evals|Personen/ }).count()).toBe(0);
  await invited.getByLabel("Neues Passwort").fill(password);
  await button(invited, "Passwort festlegen").click();
  await invited.getByText("Ihr Passwort ist festgelegt").waitFor();
  await button(invited, "Abmelden").click();
  await invited.getByRole("heading", { name: "Anmelden" }).waitFor();

  await invited.goto(link);
  await invited.getByText("Dieser Link wurde schon benutzt").waitFor();
  await invited.goto("/inbox");
  await invited.getByLabel("E-Mail").fill(ben);
  await invited.getByLabel("Passwort").fill("not the password");
  await invited.keyboard.press("Enter");
  await invited.getByText("das Passwort ist falsch").waitFor();
  await invited.getByLabel("Passwort").fill(password);
  await invited.keyboard.press("Enter");
  await invited.getByRole("heading", { name: "Eingang" }).waitFor();
});

test("a family that is switched off is absent from an open thread's next request", async () => {
  const [chat, page] = [await world.page(anna), await world.page(anna)];
  await world.ask(chat, "Hello");
  await reached(chat, "Completed");
  expect(world.model.seen.at(-1)?.tools).toEqual(expect.arrayContaining(["ask_user", "send_reminder"]));

  await page.goto("/agents/office/tools");
  await page.getByRole("switch", { name: "Ask the user" }).uncheck();
  await page.getByRole("switch", { name: "mail" }).uncheck();
  const listed = () => page.locator(".call-title.mono").allInnerTexts();
  await expect.poll(listed).not.toContain("send_reminder");
  await button(page, "Save").click();
  await button(page, "Save the change").click();
  await page.getByText("Saved to agents/office.yaml.").waitFor();
  expect(world.server.read("agents/office.yaml")).toMatch(
    /# The front desk's agent.*\[billing, crm\] +# no calendar yet/s,
  );

  await say(chat, "Hello again");
  await chat.locator(".turn-foot").nth(1).waitFor();
  const { tools } = world.model.seen.at(-1)!;
  expect(tools).toEqual(await listed());
  expect(tools.filter((name) => ["ask_user", "send_reminder"].includes(name))).toEqual([]);
});

test("saving refuses to overwrite a newer edit, and a broken file is shown", async () => {
  const page = await world.page(anna);
  await page.goto("/agents/sales");
  await page.getByLabel("Instructions").fill("Mine");
  const theirs = world.server.read("agents/sales.yaml").replace(/instructions: .*/, "instructions: Theirs");
  world.server.write("agents/sales.yaml", theirs);
  await button(page, "Save").click();
  await page.getByText("nothing was saved").waitFor();
  expect(world.server.read("agents/sales.yaml")).toBe(theirs);
  await button(page, "Discard").click();
  await expect.poll(() => page.getByLabel("Instructions").inputValue()).toBe("Theirs");

  world.server.write("agents/sales.yaml", theirs.replace("callable", "calable"));
  await page.getByText(/agents\/sales\.yaml:\d+.*callable/).waitFor();
  world.server.write("agents/sales.yaml", theirs);
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("a chat becomes an eval case, its suite is watched, and two results are compared", async () => {
  const page = await world.page(anna);
  world.model.on("Where is Northfield?", [call("find_customers", { name: "Northfield" })], ["In Leeds."]);
  await world.ask(page, "Where is Northfield?");
  await button(page, "Make an eval case").click();
  await button(page.getByRole("dialog"), "Add").click();
  await button(page, "Save the change").click();
  await page.getByText("Added to evals/office.yaml.").waitFor();

  await page.goto("/evals");
  for (const [score, reply] of [
    ["100%", call("find_customers", { name: "Northfield" })],
    ["0%", "No idea."],
  ] as const) {
    const slow = gate();
    world.model.on("Where is Northfield?", [slow.wait, reply]);
    await button(page, "Start office").click();
    await button(page.getByRole("dialog"), "Start").click();
    await page.getByRole("progressbar", { name: "office" }).waitFor();
    slow.open();
    await page
      .getByRole("row")
      .filter({ has: page.getByText(score, { exact: true }) })
      .getByRole("checkbox")
      .check();
  }
  await button(page, "Compare").click();
  await page.getByText("0 got better and 1 got worse").waitFor();
});

test("the log filters and exports runs, and keeps another's text from an admin", async () => {
  const member = await world.page(ben);
  await world.ask(member, "A private matter");
  await reached(member, "Completed");

  const page = await world.page(anna);
  await page.goto("/runs");
  await page.getByLabel("User").selectOption(ben);
  await expect.poll(() => page.locator("tbody a").allInnerTexts()).toEqual(["Private"]);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Export as CSV" }).click(),
  ]);
  expect(
    readFileSync(await download.path(), "utf8")
      .trim()
      .split("\n"),
  ).toEqual([expect.any(String), expect.stringContaining(ben)]);
  await page.getByRole("link", { name: "Private" }).click();
  await page.getByText("Run ended").waitFor();
  expect(await page.content()).not.toContain("A private matter");
});

test("chats are found by their text, and deleted", async () => {
  const page = await world.page(anna);
  await world.ask(page, "About the zebra crossing");
  await reached(page, "Completed");
  await page.getByLabel("Search chats").fill("ZEBRA");
  await expect.poll(() => page.locator(".threads a").allInnerTexts()).toEqual(["About the zebra crossing"]);
  await button(page, "Delete chat").click();
  await button(page, "Delete").click();
  await page.getByText("No chat matches.").waitFor();
});

test("a token works until it is revoked", async () => {
  const page = await world.page(ben);
  await page.goto("/settings/tokens");
  await button(page, "Create token").click();
  await page.getByLabel("Name").fill("Report");
  await page.keyboard.press("Enter");
  const headers = { Authorization: `Bearer ${await page.locator("dialog pre").innerText()}` };
  const status = async () => (await fetch(`${world.server.url}/api/v1/agents`, { headers })).status;
  expect(await status()).toBe(200);
  await button(page, "Done").click();
  await button(page, "Revoke Report").click();
  await button(page, "Revoke").click();
  await page.getByText("No tokens yet").waitFor();
  expect(await status()).toBe(401);
});
