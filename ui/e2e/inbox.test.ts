import type { Page } from "playwright-core";
import { afterEach, expect, test } from "vitest";
import { askToBookInvoice, cleo, dana, item, refund, row, useBank } from "./bank";
import { times } from "./company";
import { call, gate } from "./model";
import { password } from "./server";
import { anna, ben, button, reached, say } from "./world";

const bank = useBank();
const { world } = bank;
afterEach(() => bank.clear());

const bookings = (prefix: string) => bank.booked.filter(({ invoice }) => invoice.startsWith(prefix));
const dialog = (page: Page) => page.getByRole("dialog");
const pane = (page: Page) => page.getByRole("region", { name: /^(Request|Anfrage)$/ });
const places = (page: Page) =>
  page
    .locator("tr[data-id], .pane footer .button")
    .evaluateAll((all) => all.map((one) => JSON.stringify(one.getBoundingClientRect())));

async function chat({ thread }: { thread: string }, user = anna): Promise<Page> {
  const page = await world.page(user);
  await page.goto(`/chat/${thread}`);
  return page;
}

/** Holds a page's decisions back on their way to the server. */
async function delayDecisions(page: Page) {
  const late = gate();
  await page.route(/\/decisions?$/, (route) => late.wait().then(() => route.continue()));
  return late;
}

test("whoever denies four refunds too late is told for good who approved them", async () => {
  await bank.runRefunds(times(4, (i) => item(`RACE-${i}`, 10 + i)));
  const [first, second] = [await bank.inbox(ben), await bank.inbox(cleo)];
  const late = await delayDecisions(second);
  for (const page of [first, second]) await page.getByLabel("Select all 4 of this run").check();
  await button(second, "Deny 4").click();
  await button(dialog(second), "Deny 4").click();
  await button(first, "Approve 4").click();
  expect(await dialog(first).innerText()).toContain("Amount 46 EUR");
  await button(dialog(first), "Approve 4").click();
  await expect.poll(() => bookings("RACE").length).toBe(4);
  late.open();

  const told = dialog(second).getByRole("alert");
  expect(await told.innerText()).toMatch(/does not count for 4 of 4\.\s+4 × ben@example.com has already approved this/);
  await button(dialog(second), "Close").click();
  await expect.poll(() => row(second, `Done · Approved by ${ben}`).count()).toBe(4);
});

test("a colleague's decision shows over an open form, which keeps what was typed", async () => {
  const { pending } = await bank.runRefunds(times(4, (i) => item(`FORM-${i}`, 20)));
  const page = await bank.inbox(cleo);
  await row(page, "FORM-0").click();
  await button(page, "Deny").click();
  await page.getByLabel("Reason").fill("Wrong account");
  await bank.decide(ben, pending[0]!.id, "approve");
  await pane(page).getByRole("alert").getByText(`Approved by ${ben}`).waitFor();
  expect(await page.getByLabel("Reason").inputValue()).toBe("Wrong account");
  expect(await button(page, "Deny").isDisabled()).toBe(true);

  await row(page, "FORM-1").click();
  await button(page, "Edit").click();
  await dialog(page).getByLabel("Amount").fill("7");
  await bank.decide(ben, pending[1]!.id, "deny");
  await dialog(page).getByRole("alert").getByText(`Denied by ${ben}`).waitFor();
  expect(await dialog(page).getByLabel("Amount").inputValue()).toBe("7");
  await button(dialog(page), "Close").click();

  await page.getByLabel("Select all 2 of this run").check();
  await button(page, "Approve 2").click();
  await bank.decide(ben, pending[2]!.id, "deny");
  await dialog(page).getByText(`1 × Denied by ${ben}`).waitFor();
  await button(dialog(page), "Approve 1").click();
  await expect.poll(() => bookings("FORM").map(({ invoice }) => invoice)).toEqual(["FORM-0", "FORM-3"]);
});

test("nothing moves when a colleague decides the row under the pointer, or more arrives", async () => {
  const { pending } = await bank.runRefunds([item("STAY-1", 15), item("STAY-2", 4800)]);
  const [page, colleague] = [await bank.inbox(cleo), await bank.inbox(ben)];
  await row(page, "STAY-1").click();
  await button(page, "Approve").hover();
  const before = await places(page);
  await colleague.goto(`/inbox/${pending[0]!.id}`);
  await button(colleague, "Approve").click();
  await row(page, `Done · Approved by ${ben}`).waitFor();
  await bank.ask("Ask me", [call("ask_user", { question: "Which account?" })], cleo);
  await button(page, "Show 1 new").waitFor();
  expect(await places(page)).toEqual(before);
  await page.mouse.down();
  await page.mouse.up();

  await button(page, "Show 1 new").click();
  await expect.poll(() => page.locator("tr[data-id] button").allInnerTexts()).toEqual(["Which account?", "STAY-2"]);
  await row(page, "Which account?").click();
  await button(page, "Do not answer").click();
  await row(page, `Denied by ${cleo}`).waitFor();
  expect(bookings("STAY").map(({ amount }) => amount)).toEqual([15]);
});

test("a request for you shows behind fifty of your own, and a lost connection is never an empty inbox", async () => {
  await bank.ask(
    "Fifty of mine",
    times(50, (i) => refund(`OWN-${i}`, 5)),
    ben,
  );
  const page = await bank.inbox(ben);
  await page.getByText("Nothing is waiting for you").waitFor();
  await world.server.kill();
  await page.getByText("The connection is lost").waitFor();
  expect(await page.getByText("Nothing is waiting for you").count()).toBe(0);
  await world.server.start();
  const { pending } = await bank.ask("One for Ben", [refund("YOURS-1", 5)]);
  await row(page, "YOURS-1").waitFor();
  expect(await page.locator("tr[data-id]").count()).toBe(1);
  await page.locator(".sidebar .count", { hasText: /^1$/ }).waitFor();

  await page.context().setOffline(true);
  await page.getByText("The connection is lost").waitFor();
  await bank.decide(cleo, pending[0]!.id, "deny");
  await page.context().setOffline(false);
  await row(page, `Denied by ${cleo}`).waitFor();
  await page.getByText("The connection is lost").waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Waiting for others" }).click();
  await expect.poll(() => row(page, "OWN-").count()).toBe(50);
});

test("an approval that is not carried out says why, and comes back to its approver until it is seen", async () => {
  await bank.ask("Two that fail", [refund("FAIL-1", 30), refund("FAIL-2", 40)]);
  bank.paid.add("FAIL-1");
  bank.rejected.add("FAIL-2");
  const [page, colleague] = [await bank.inbox(ben), await bank.inbox(cleo)];
  for (const key of ["j", "X", "A"]) await page.keyboard.press(key);
  await button(dialog(page), "Approve 2").waitFor();
  await page.keyboard.press("Enter");
  await expect.poll(() => row(colleague, `Not carried out · Approved by ${ben}`).count()).toBe(2);

  await page.goto("/inbox");
  await row(page, "FAIL-1").click();
  await pane(page).getByText("Approved, but not carried out. It is paid already. Nothing was changed.").waitFor();
  await button(page, "Mark as seen").click();
  await button(page, "Mark as seen").waitFor({ state: "detached" });
  await row(page, "FAIL-2").click();
  await page.getByText("Technical details").click();
  await page.getByText("The account is closed").waitFor();
  await button(page, "Mark as seen").click();
  await button(page, "Mark as seen").waitFor({ state: "detached" });
  await button(page, "Tidy up").click();
  await page.getByText("Nothing is waiting for you").waitFor();
  await page.getByRole("link", { name: "Decided" }).click();
  await row(page, "FAIL-2").getByText("Not carried out").waitFor();
});

test("approved items of a loop go out while the first is open", async () => {
  await bank.runRefunds(times(20, (i) => item(`LOOP-${i + 10}`, 1)));
  const page = await bank.inbox(ben);
  for (let i = 11; i < 20; i++) await page.getByLabel(`Select LOOP-${i}`).check();
  await button(page, "Approve 9").click();
  await button(dialog(page), "Approve 9").click();
  await expect.poll(() => row(page, "Done").count()).toBe(9);
  expect(bookings("LOOP")).toHaveLength(9);
});

test("an approved call says what it waits for, and a message asks before it stops that", async () => {
  const run = await bank.ask(
    "Three in order",
    times(3, (i) => refund(`ORDER-${i}`, 1)),
  );
  const page = await bank.inbox(ben);
  await row(page, "ORDER-2").click();
  await page.keyboard.press("a");
  await pane(page).getByText("waits for the decision on").waitFor();
  await bank.decide(cleo, run.pending[0]!.id, "approve");
  await row(page, "ORDER-0").getByText("Done").waitFor();
  await expect
    .poll(async () => {
      await row(page, "ORDER-2").click();
      await button(page, "Open that request").click();
      return page.locator("tr[aria-current]").innerText();
    })
    .toContain("ORDER-1");

  const asker = await chat(run);
  await reached(asker, "Waiting");
  await say(asker, "Any news?");
  await dialog(asker).getByText("Still undecided: 1. Approved, but not yet carried out: 1.").waitFor();
  expect(await row(page, "Withdrawn").count()).toBe(0);
  await button(asker, "Stop and send").click();
  await row(page, "ORDER-1").getByText("Withdrawn").waitFor();
  await row(page, "ORDER-2").getByText("Not carried out").waitFor();
  await page.reload();
  await row(page, "ORDER-2").click();
  await button(page, "Mark as seen").click();
  await button(page, "Mark as seen").waitFor({ state: "detached" });
});

test("a German edit keeps its meaning, and shows before and after in the inbox, the chat and the result", async () => {
  const run = await bank.runRefunds([item("EDIT-1", 99.9)]);
  const page = await bank.inbox(ben, { locale: "de-DE" });
  await row(page, "EDIT-1").click();
  await button(page, "Bearbeiten").click();
  const amount = dialog(page).getByLabel("Amount");
  expect(await amount.inputValue()).toBe("99,9");
  await amount.fill("1.250");
  await button(page, "Vorschau").click();
  await dialog(page).getByText("1.250 ist nicht eindeutig").waitFor();
  await amount.fill("");
  await amount.pressSequentially("12,50");
  await dialog(page).getByLabel("Due").fill("3.4.2027");
  await dialog(page).getByLabel("Invoice").fill("EDIT-2");
  await button(page, "Vorschau").click();
  await button(page, "Mit Änderungen freigeben").click();
  await expect.poll(() => bookings("EDIT")).toMatchObject([{ invoice: "EDIT-2", amount: 12.5, due: "2027-04-03" }]);
  expect(await pane(page).locator(".changes").innerText()).toMatch(/EDIT-1\s+EDIT-2\s+Amount\s+99,90\s+12,50/);

  const asker = await chat(run);
  await reached(asker, "Completed");
  await asker.getByText(`Edited and approved by ${ben}`).waitFor();
  expect(await asker.locator(".changes").innerText()).toMatch(/EDIT-1\s+EDIT-2/);
  expect(await asker.locator(".turn > .action").innerText()).toContain("EDIT-2");
});

test("an edit past a limit says beforehand that it needs a second yes", async () => {
  await bank.ask("A small one", [refund("LIMIT-1", 50)]);
  const [page, director] = [await bank.inbox(ben), await bank.inbox(dana)];
  await row(page, "LIMIT-1").click();
  await button(page, "Edit").click();
  await dialog(page).getByLabel("Amount").fill("50000");
  await button(page, "Preview").click();
  await dialog(page).getByText("someone in directors must approve it too").waitFor();
  await button(page, "Approve with changes").click();
  await row(director, "50,000").click();
  await row(page, "Waits").waitFor();
  expect(bookings("LIMIT")).toEqual([]);
  await button(director, "Approve").click();
  await row(page, "Done").waitFor();
});

test("an invoice opens beside its values, each with its evidence, and only for those who may decide", async () => {
  const { pending } = await askToBookInvoice(bank);
  const page = await bank.inbox(ben);
  await row(page, "rechnung.pdf").click();
  await pane(page).getByRole("cell", { name: "Dachlatten" }).waitFor();
  const picture = page.getByRole("img", { name: "Page 1" });
  await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0);
  const value = (label: string) => page.locator(".evidence li", { has: page.getByText(label, { exact: true }) });
  expect(await value("Iban").innerText()).toContain("Found nowhere");
  expect(await value("Cost center").innerText()).toContain("A person's words");
  await button(value("Total"), "Document").click();
  expect(await value("Total").locator("mark").innerText()).toContain("1.190,50");
  const [values, document] = [await value("Total").boundingBox(), await picture.boundingBox()];
  expect(document!.x).toBeGreaterThan(values!.x + values!.width);

  const stranger = await world.page(dana);
  expect((await stranger.request.get(`/api/v1/requests/${pending[0]!.id}/files/0`)).status()).toBe(404);
  await stranger.goto(`/inbox/${pending[0]!.id}`);
  await stranger.getByText("belongs to someone else").waitFor();
});

test("an unknown outcome comes first, and a batch keeps to its run and to what the filter shows", async () => {
  await bank.runRefunds([item("ONE-1", 1), item("ONE-2", 2)]);
  await bank.runRefunds(times(3, (i) => item(`TWO-${i}`, 3)));
  bank.dropped.add("LOST-1");
  await bank.decide(cleo, (await bank.runRefunds([item("LOST-1", 4)])).pending[0]!.id, "approve");
  await expect.poll(async () => (await bank.as(ben))<unknown[]>("GET requests?kind=unknown_outcome")).toHaveLength(1);
  const page = await bank.inbox(ben);
  expect(await page.locator(".run-group").first().innerText()).toMatch(/Outcome unknown.*LOST-1/s);

  await page.getByLabel("Select all 2 of this run").check();
  await page.getByLabel("Select TWO-1").check();
  await button(page, "Approve 3").click();
  await dialog(page).getByText("These come from 2 different runs.").waitFor();
  await button(page, "Cancel").click();
  await page.getByLabel("Filter").fill("one-");
  await button(page, "Approve 2").waitFor();
  await page.getByLabel("Filter").fill("lost");
  await row(page, "LOST-1").click();
  await button(page, "It did not happen").click();
  await row(page, `${ben} confirmed that it did not happen`).waitFor();
});

test("a closed card says that nobody decided in time, and a pool without another member warns", async () => {
  const page = await chat(await bank.ask("Order lunch", [call("order_lunch", { dish: "Soup" })]));
  await page.getByText("Nobody decided in time").waitFor();
  const alone = await chat(await bank.ask("A large one", [refund("ALONE-1", 20000)], dana), dana);
  await alone.getByText("Nobody can decide this").waitFor();
});

test("a formatted mail shows as it will look, with the target of each link", async () => {
  await bank.ask("Send the offer", [
    call("send_offer", { text: "**Ten** percent: [our shop](https://shop.example/x) <b>now</b>" }),
  ]);
  const page = await bank.inbox(ben);
  await page.locator("tr[data-id]").click();
  expect(await page.locator(".mail-body strong").innerText()).toBe("Ten");
  expect(await page.locator(".mail-body").innerText()).toMatch(/our shop.*https:\/\/shop.example\/x.*<b>now<\/b>/);
});

test("an invitation asks before it switches accounts, and still works afterwards", async () => {
  const { link } = await (await bank.as(anna))("POST users", { email: "eli@example.com" });
  const page = await world.page();
  await page.request.post("/api/v1/session", { data: { email: anna, password } });
  await page.goto(link);
  await page.getByRole("link", { name: "Stay logged in" }).click();
  await page.getByRole("link", { name: /Anna Berger/ }).waitFor();
  await page.goto(link);
  await button(page, "Use the link").click();
  await page.getByRole("link", { name: /eli@example.com/ }).waitFor();
});

test("the Tools tab shows a tool's approval rules and access", async () => {
  const page = await world.page(anna);
  await page.goto("/agents/clerk/tools");
  for (const name of [/^refund/, /^book_invoice/]) await page.getByRole("button", { name }).click();
  const shown = (await page.locator(".permissions").allInnerTexts()).join("\n");
  expect(shown).toMatch(/If input.amount > 10000: Anyone in directors can decide.\s+Otherwise: Anyone in accounting/);
  expect(shown).toContain(`Only for ${anna}.`);
});
