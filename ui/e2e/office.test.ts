import { expect, test } from "vitest";
import { call } from "./model";
import { anna, ben, button, poolApprovesMail, reached, say, useWorld } from "./world";

const world = useWorld({ prepare: poolApprovesMail });
const remind = (number: string) => call("send_reminder", { number });
const mailsAbout = (number: string) => world.server.mails.filter((mail) => mail.includes(number));

test("one user asks and another approves, across a server restart, and the mail goes out once", async () => {
  world.model.on(
    "Remind Schulz",
    [call("find_open_invoices", { customer: "Schulz" })],
    [remind("R-2026-0151")],
    ["The reminder is sent."],
  );
  const asker = await world.page(anna);
  await world.ask(asker, "Remind Schulz");
  await asker.getByText("Waiting for someone in accounting.").waitFor();
  expect(await button(asker, "Approve").count()).toBe(0);

  expect(await asker.getByRole("table").count()).toBe(0);
  await asker.getByRole("button", { name: /Find open invoices Schulz/ }).click();
  await asker.getByRole("cell", { name: "Schulz & Söhne KG" }).waitFor();

  await world.server.kill();
  await asker.getByText("The connection is lost.").waitFor();
  await world.server.start();

  const approver = await world.page(ben);
  await approver.goto("/inbox");
  await approver.locator("tr[data-id]").click();
  const shown = await approver.locator(".pane").innerText();
  for (const part of [anna, "Remind Schulz", "info@schulz-soehne.example", "Dear Schulz & Söhne KG"])
    expect(shown).toContain(part);
  expect(world.server.mails).toEqual([]);
  await button(approver, "Approve").click();
  await approver.getByText("It was carried out.").waitFor();
  await button(approver, "Tidy up").click();
  await approver.getByText("Nothing is waiting for you").waitFor();

  await asker.getByText("The reminder is sent.").waitFor();
  await asker.getByText(`Approved by ${ben}`).waitFor();
  expect(mailsAbout("R-2026-0151")).toHaveLength(1);

  await approver.goto(asker.url());
  await approver.getByText("belongs to someone else").waitFor();
});

test("an edited action is shown before it is approved, and a wrong edit says why", async () => {
  world.model.on("Mark the deal", [call("update_deal_status", { customer_id: 2, status: "lost" })], ["Marked."]);
  const page = await world.page(anna);
  await world.ask(page, "Mark the deal");
  await button(page, "Edit").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Customer id").fill("99");
  await button(dialog, "Preview").click();
  await dialog.getByRole("alert").waitFor();

  await dialog.getByLabel("Customer id").fill("2");
  await dialog.getByLabel("Status").selectOption("won");
  await button(dialog, "Preview").click();
  await dialog.getByText("Meyer Dental from offer to won").waitFor();
  await button(dialog, "Approve with changes").click();
  await reached(page, "Completed");
  expect(world.model.seen.at(-1)?.results).toMatch(/A person changed the arguments.*won/);
});

test("a denial's reason reaches the model", async () => {
  world.model.on("Close the deal", [call("update_deal_status", { customer_id: 5, status: "won" })], ["I left it."]);
  const page = await world.page(anna);
  await world.ask(page, "Close the deal");
  await button(page, "Deny").click();
  await page.getByLabel("Reason").fill("Not signed yet");
  await page.keyboard.press("Enter");
  await reached(page, "Completed");
  expect(world.model.seen.at(-1)?.results).toContain("Not signed yet");
});

test("a workflow's approvals are decided in one batch, and its diagram follows", async () => {
  const page = await world.page(anna);
  await page.goto("/workflows/reminders");
  await button(page, "Start").click();
  await page.getByLabel("Customer").fill("Meyer");
  await button(page.getByRole("dialog"), "Start").click();
  await page.getByText("2 × Needs approval").waitFor();

  const approver = await world.page(ben);
  await approver.goto("/inbox");
  await approver.getByLabel("Select all 2 of this run").check();
  await button(approver, "Approve 2").click();
  await button(approver.getByRole("dialog"), "Approve 2").click();
  await page.getByText("2 × Done").waitFor();
  expect([mailsAbout("R-2026-0142").length, mailsAbout("R-2026-0163").length]).toEqual([1, 1]);
});

test("a double click approves one action, and not the one that takes its place", async () => {
  world.model.on(
    "Two deals",
    [1, 3].map((customer_id) => call("update_deal_status", { customer_id, status: "lost" })),
  );
  const page = await world.page(anna);
  await world.ask(page, "Two deals");
  await reached(page, "Waiting");
  await button(page, "Approve").first().click();
  await expect.poll(() => page.locator(".request").count()).toBe(1);
  await button(page, "Approve").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button(page, "Deny").click();
  await page.keyboard.press("Enter");
  await expect.poll(() => world.model.seen.at(-1)?.results).toContain("Denied");
});

test("a dry run shows the mail and sends nothing", async () => {
  world.model.on("Try a reminder", [remind("R-2026-0170")]);
  const page = await world.page(anna);
  await page.goto("/?agent=office");
  await page.getByRole("switch", { name: "Dry run" }).check();
  await say(page, "Try a reminder");
  await reached(page, "Completed");
  expect(await page.locator(".action").innerText()).toContain("kontakt@krueger.example");
  await say(page, "Try a reminder");
  await page.locator(".action").nth(1).waitFor();
  expect(mailsAbout("R-2026-0170")).toEqual([]);
});

test("a write that a crash interrupts becomes a question, and is not repeated", async () => {
  world.model.on("Remind Krüger", [remind("R-2026-0170")], ["It is confirmed."]);
  const [asker, approver] = [await world.page(anna), await world.page(ben)];
  await world.ask(asker, "Remind Krüger");
  world.server.holdMail = true;
  await approver.goto("/inbox");
  await approver.locator("tr[data-id]").click();
  await button(approver, "Approve").click();
  await expect.poll(() => mailsAbout("R-2026-0170").length).toBe(1);
  await world.server.kill();
  world.server.holdMail = false;
  await world.server.start();

  await approver.locator(".run-group", { hasText: "Outcome unknown" }).locator("tr[data-id]").last().click();
  await button(approver, "It happened").click();
  await asker.getByText("It is confirmed.").waitFor();
  expect(mailsAbout("R-2026-0170")).toHaveLength(1);
});

test("a question takes a choice, a typed message, and a form whose number keeps its digits", async () => {
  const fields = [
    { name: "day", label: "Day", type: "date" },
    { name: "account", label: "Account number", type: "integer" },
  ];
  world.model.on(
    "Set up a debit",
    [call("ask_user", { question: "Which Meyer?", choices: ["Meyer Bau", "Meyer Dental"] })],
    [call("ask_user", { question: "Which bank?" })],
    [call("ask_user", { question: "From when?", fields })],
  );
  const page = await world.page(anna);
  await world.ask(page, "Set up a debit");
  await button(page, "Meyer Dental").click();
  await page.getByText("Which bank?").waitFor();
  await reached(page, "Waiting");
  expect(world.model.seen.at(-1)?.results).toContain("Meyer Dental");
  await say(page, "The savings bank");
  await page.getByLabel("Day").fill("2027-03-01");
  expect(world.model.seen.at(-1)?.results).toContain("The savings bank");
  await page.getByLabel("Account number").fill("9007199254740993");
  await button(page, "Answer").click();
  await reached(page, "Completed");
  expect(world.model.seen.at(-1)?.results).toMatch(/2027-03-01.*9007199254740993/);
});

test("a German reader gets refusals in German, and the model's wording only in an opened card", async () => {
  world.model.on("Mahne alle", [remind("142"), remind("R-2026-9999"), call("no_such_tool", {})]);
  const page = await world.page(anna, { locale: "de-DE" });
  await page.goto("/?agent=office");
  await page.getByRole("textbox", { name: "Nachricht" }).fill("Mahne alle");
  await page.keyboard.press("Enter");
  await reached(page, "Abgeschlossen");
  expect(await page.locator(".call-error").allInnerTexts()).toEqual([
    expect.stringContaining("Angaben des Agenten"),
    expect.stringContaining("with that number. Es wurde nichts geändert."),
    expect.stringContaining("Dieses Tool gibt es nicht"),
  ]);
  expect(await page.locator(".calls").innerText()).not.toContain("call again");
  await page.locator(".call-head").first().click();
  await page.getByText("call again").waitFor();

  await page.goto("/settings/users");
  await button(page, `${anna} bearbeiten`).click();
  await page.getByLabel("Rolle").selectOption("member");
  await button(page, "Speichern").click();
  expect(await page.getByRole("alert").innerText()).toBe(
    "Dies ist der letzte Admin. Machen Sie zuerst jemand anderen zum Admin.",
  );
});
