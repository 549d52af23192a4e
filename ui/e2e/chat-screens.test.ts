import { expect, test } from "vitest";
import { call, cutOff, gate } from "./model";
import { onScreen, openChat, screens } from "./screens";
import { anna, useWorld } from "./world";

const world = useWorld({
  prepare: (server) => {
    server.write("agents/office.yaml", server.read("agents/office.yaml") + "  memory: true\n  files: true\n");
    server.write("agents/sales.yaml", server.read("agents/sales.yaml") + "  programs: true\n");
    // Each screen sends the same reminder.
    server.write("integrations/mail.yaml", server.read("integrations/mail.yaml").replace(/^ *once:.*\n/m, ""));
  },
});

const icon = (name: string) => `button:has(.lucide-${name})`;

test.for(screens)("no failure, Stop or note has a finding: $name", async (screen) => {
  const { page, look } = await onScreen(world, anna, screen);
  world.model.on("Who owes us the most?");
  world.model.failures.set("Who owes us the most?", 529);
  await openChat(page, "Who owes us the most?");
  await look("model-failed", ".turn-foot");

  const failing = [call("file_read", { path: "offer.pdf" }), call("send_reminder", { number: "R-2026-9999" })];
  world.model.on("Read the offer, and remind them", failing, ["I could do neither."]);
  await openChat(page, "Read the offer, and remind them");
  await look("calls-failed", ".turn-foot");
  await page.locator(".call-head").last().click();
  await look("card-open", ".call-facts");

  world.model.on("List our terms", ["1. Invoices are due in 14 days.\n", "2. The first reminder is", gate().wait]);
  await openChat(page, "List our terms");
  await page.getByText("The first reminder is").waitFor();
  await page.locator(icon("square")).click();
  await look("stopped", ".turn-foot");

  world.model.on(
    "Note what the files say",
    [call("file_list", {})],
    [call("remember", { text: "Wants amounts net of VAT" })],
  );
  await openChat(page, "Note what the files say");
  await look("note-approval", "[data-key=a]");
  await page.locator("[data-key=a]").click();
  await look("note-made", ".turn-foot");
  await page.goto("/settings/memory");
  await look("memory", "td");
});

test.for(screens)("no fork, renaming or search has a finding: $name", async (screen) => {
  const { page, look } = await onScreen(world, anna, screen);
  const remind = (number: string) =>
    world.model.on(
      "Remind Meyer",
      [call("find_open_invoices", { customer: "Meyer" })],
      [call("send_reminder", { number })],
    );
  remind("R-2026-0142");
  await openChat(page, "Remind Meyer");
  await page.locator("[data-key=a]").click();
  await page.locator(`.asked ${icon("pencil")}`).click();
  await look("edit-message", "dialog textarea");
  remind("R-2026-0163");
  await page.locator("dialog [type=submit]").click();
  await look("fork-warning", ".request .notice");

  await page.locator(`.thread-header ${icon("pencil")}`).click();
  await look("rename", "dialog input");
  await page.keyboard.press("Escape");
  if ("isMobile" in screen.options) await page.locator(icon("menu")).click();
  await page.getByRole("searchbox").fill("0163");
  await look("search", ".snippet");
});

test.for(screens)("no answer, draft or warning has a finding: $name", async (screen) => {
  const { page, look } = await onScreen(world, anna, screen);
  const table =
    "| Invoice | Customer | Size | Note |\n|--|--|--|--|\n| RE-2027-0042 | Meyer Dental | 40*40*90 | Overdue since May |";
  const answer = `${table}\n\nIt is in \\\\server\\share.\n\n\`\`\`sql\nSELECT number FROM invoices WHERE paid = 'no' -- open\n\`\`\``;
  world.model.on("Sum this up", [answer, cutOff]);
  await openChat(page, `Sum this up\n${"A pasted line\n".repeat(60)}`);
  await look("text-cut-off", ".turn-foot");
  const number = page.getByRole("cell", { name: "RE-2027-0042" });
  expect(await number.evaluate((cell) => getComputedStyle(cell).whiteSpace)).toBe("nowrap");

  const rows = JSON.stringify([
    { stage: "Lead", deals: 7 },
    { stage: "Won", deals: 3 },
  ]);
  const code = `chart({ type: "bar", title: "Deals", x: "stage", y: "deals", rows: ${rows} }); await save("deals.csv", ${rows});`;
  world.model.on(
    "Have the deals drawn",
    [call("delegate", { agent: "sales", task: "Draw the deals" })],
    ["Here is [the table](deals.csv)."],
  );
  world.model.on("Draw the deals", [call("run_program", { code })], ["Drawn."]);
  await openChat(page, "Have the deals drawn", "research");
  await look("made-below", ".turn-foot");
  expect(await page.locator(".call-head").getAttribute("aria-expanded")).toBe("false");
  await page.getByRole("img", { name: "Deals" }).waitFor();
  await page.getByRole("link", { name: "the table" }).waitFor();

  world.model.on("Remind Schulz", [call("send_reminder", { number: "R-2026-0142" })]);
  await openChat(page, "Remind Schulz");
  await page.locator("[data-key=a]").waitFor();
  await page.locator(".composer textarea").fill("yes");
  await page.locator(".send").click();
  await look("typed-yes", "dialog .notice");
  await page.keyboard.press("Escape");
  await page.locator("[data-key=a]").waitFor();

  await page.goto("/?agent=research");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "offer.txt", mimeType: "text/plain", buffer: Buffer.from("10") });
  await page.locator(".composer select").selectOption("sales");
  await look("cannot-read-files", ".composer .notice");
});
