import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { call, cutOff, gate } from "./model";
import { openChat } from "./screens";
import { anna, ben, button, reached, say, useWorld } from "./world";

const world = useWorld({
  prepare: (server) =>
    server.write("agents/office.yaml", server.read("agents/office.yaml") + "  memory: true\n  files: true\n"),
});

/** Clicks something that forks the chat, and waits for the fork. */
async function fork(page: Page, name: string): Promise<void> {
  const original = page.url();
  await button(page, name).last().click();
  await page.waitForURL((url) => url.href !== original);
  await page.getByText("A new version of the chat begins here.").waitFor();
}

test("a model's failure says what happened and that nothing changed, and Try again answers", async () => {
  const page = await world.page(anna);
  for (const [status, words] of [
    [401, "did not accept this server's key"],
    [529, "overloaded"],
  ] as const) {
    world.model.on("Fail now", ["Here it is."]);
    world.model.failures.set("Fail now", status);
    await world.ask(page, "Fail now");
    await reached(page, "Failed");
    const shown = await page.locator(".turn [role=alert]").innerText();
    expect(shown).toMatch(new RegExp(`${words}.*Nothing was changed`));
    expect(shown).not.toContain("Scripted failure");
  }
  await page.locator(".technical summary").click();
  await page.getByText("Scripted failure").waitFor();
  world.model.failures.clear();
  await fork(page, "Try again");
  await page.getByText("Here it is.").waitFor();
  expect(await page.locator(".turn").count()).toBe(1);
});

test("a model that says nothing, or too much, is reported", async () => {
  world.model.on("Be silent", []);
  const page = await world.page(anna);
  await world.ask(page, "Be silent");
  await page.getByText("The model gave no answer. Nothing was changed.").waitFor();
  await button(page, "Try again").waitFor();
  world.model.on("Say all", ["The beginning", cutOff]);
  await say(page, "Say all");
  await page.getByText(/was cut off.*for the rest.*Nothing was changed/).waitFor();
  await page.getByText("The beginning").waitFor();
});

test("Stop keeps the text, and an edited message goes on in a fork with a title of its own", async () => {
  world.model.on("Count up", ["Line one. ", "Line two.", gate().wait]);
  const page = await world.page(anna);
  await world.ask(page, "Count up");
  await page.getByText("Line two.").waitFor();
  await button(page, "Stop").click();
  await reached(page, "Stopped");
  await say(page, "First wording");
  await reached(page, "Completed");

  await button(page, "Edit message").last().click();
  await page.getByRole("dialog").getByRole("textbox").fill("Second wording");
  await fork(page, "Send");
  await reached(page, "Completed");
  const turns = await page.locator(".turns").innerText();
  expect(turns).toMatch(/Line one. Line two.*Second wording/s);
  expect(turns).not.toContain("First wording");

  await button(page, "Rename chat").click();
  await page.getByLabel("Title").fill("Counting");
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "Counting" }).waitFor();
  await page.getByRole("link", { name: "Counting" }).waitFor();
});

test("answering again tells of the mail that has gone out, and warns at the next one", async () => {
  world.model.on("Remind them", [call("send_reminder", { number: "R-2026-0142" })], ["Sent."]);
  const page = await world.page(anna);
  await world.ask(page, "Remind them");
  await button(page, "Approve").click();
  await reached(page, "Completed");
  world.model.on("Remind them", [call("send_reminder", { number: "R-2026-0163" })], ["Sent."]);
  await fork(page, "Answer again");
  expect(await page.locator(".between-turns .changes").innerText()).toContain("R-2026-0142");
  await page.getByText("was already done in another version of this chat").waitFor();
  expect(await page.locator(".request").innerText()).toMatch(/may happen twice\.\s+Approve/);
  expect(world.server.mails).toHaveLength(1);
});

test("a card is in the reader's format, and search finds what it shows", async () => {
  world.model.on("Was ist offen", [call("find_open_invoices", { customer: "Meyer" })], ["Zwei."]);
  const page = await world.page(ben, { locale: "de-DE" });
  await page.goto("/?agent=office");
  await page.getByRole("textbox", { name: "Nachricht" }).fill("Was ist offen");
  await page.keyboard.press("Enter");
  await reached(page, "Abgeschlossen");
  await page.locator(".call-head").click();
  expect(await page.locator(".call-body table").innerText()).toMatch(
    /\d\d\.\d\d\.\d{4}.*389,50|389,50.*\d\d\.\d\d\.\d{4}/s,
  );
  await page.getByRole("searchbox").fill("0163 389,50");
  await page
    .locator(".snippet", { hasText: /(?=.*389,50)(?=.*\d\d\.\d\d\.\d{4})/ })
    .locator("mark", { hasText: "0163" })
    .waitFor();
  await page.getByText("Heute").waitFor();
});

test("a protected PDF is named as the cause, with what to do", async () => {
  const key = "ab".repeat(32);
  const pdf = `%PDF-1.7
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj
3 0 obj << /Type /Page /Parent 2 0 R >> endobj
trailer << /Root 1 0 R /Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <${key}> /U <${key}> >> /ID [<ab> <ab>] >>
%%EOF`;
  world.model.on("Lies das", [call("file_read", { path: "Lohn.pdf" })], ["Das ging nicht."]);
  const page = await world.page(ben, { locale: "de-DE" });
  await page.goto("/?agent=office");
  await page
    .locator("[type=file]")
    .setInputFiles({ name: "Lohn.pdf", mimeType: "application/pdf", buffer: Buffer.from(pdf) });
  await page.getByRole("textbox", { name: "Nachricht" }).fill("Lies das");
  await button(page, "Senden").click();
  await reached(page, "Abgeschlossen");
  expect(await page.locator(".call-error").innerText()).toMatch(/Passwort.*Kopie.*nichts geändert/);
});

test("a note shows when it is made, needs a yes after outside text, and is managed in Settings", async () => {
  world.model.on("Keep in mind", [call("remember", { text: "Prefers short answers" })]);
  world.model.on("Read and keep", [call("file_list", {})], [call("remember", { text: "Pay to DE00" })]);
  const page = await world.page(anna);
  await world.ask(page, "Read and keep");
  await page.getByText("notes change only with your yes").waitFor();
  await world.ask(page, "Keep in mind");
  await reached(page, "Completed");
  expect(await page.locator(".call").innerText()).toMatch(/Remember.*Prefers short answers/s);

  await page.getByRole("link", { name: "Manage notes" }).click();
  await button(page, "Edit note").click();
  await page.getByRole("dialog").getByRole("textbox").fill("Prefers tables");
  await button(page, "Save").click();
  await page.getByRole("cell", { name: "Prefers tables" }).waitFor();
  await button(page, "Delete note").click();
  await button(page, "Delete").click();
  await page.getByText("No notes yet").waitFor();
});

test("a fork names a mail and a note in German, and forgets them at once when their chat is erased", async () => {
  const writes = [[call("remember", { text: "Mag Tabellen" })], [call("send_reminder", { number: "R-2026-0163" })]];
  world.model.on("Mahne und merke", ...writes, ["Erledigt."]);
  const page = await world.page(anna, { locale: "de-DE" });
  await openChat(page, "Mahne und merke");
  await page.locator(".request", { hasText: /Von.*An.*Betreff/s }).waitFor();
  await button(page, "Freigeben").click();
  await reached(page, "Abgeschlossen");
  expect(await page.locator(".call-title").last().innerText()).toMatch(/^E-Mail senden .*@.*R-2026-0163/);

  const original = page.url().split("/").at(-1);
  world.model.on("Mahne und merke", ["Schon erledigt."]);
  await page.locator(".turn-foot button").first().click();
  await page.getByText("Schon erledigt.").waitFor();
  const changes = () => page.locator(".changes li").allInnerTexts();
  expect((await changes()).sort().join()).toMatch(/^E-Mail senden: R-2026-0163.*Merken: Mag Tabellen/);
  await page.request.delete(`/api/v1/threads/${original}`, { failOnStatusCode: true });
  await expect.poll(async () => (await changes()).join()).toMatch(/gelöscht.*gelöscht/);
  expect(await page.locator(".turns").innerText()).not.toMatch(/0163|Tabellen/);
});
