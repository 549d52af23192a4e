import axe from "axe-core";
import type { Page } from "playwright-core";
import { afterEach, expect, test } from "vitest";
import { askToBookInvoice, cleo, item, phone, refund, row, useBank } from "./bank";
import { times } from "./company";
import { findings } from "./findings";
import { ben } from "./world";

const bank = useBank();
afterEach(() => bank.clear());

const screens = [
  { name: "desktop-en", total: "4,960.00 EUR", options: { locale: "en-GB" } },
  { name: "desktop-de", total: "4.960,00 EUR", options: { locale: "de-DE", colorScheme: "dark" } },
  { name: "phone-en", total: "4,960.00 EUR", options: { locale: "en-GB", colorScheme: "dark", ...phone } },
  { name: "phone-de", total: "4.960,00 EUR", options: { locale: "de-DE", ...phone } },
] as const;

async function open({ name, options }: (typeof screens)[number]) {
  const page = await bank.world.page(ben, options);
  await page.addInitScript(axe.source);
  await page.goto("/inbox");
  /** Checks the page as it is now. With SCREENSHOTS set, it also writes it to screenshots/. */
  const look = async (state: string) => {
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: `screenshots/inbox-${state}-${name}.png`, animations: "disabled" });
    expect.soft(await findings(page), state).toEqual([]);
  };
  return { page, look };
}

const press = (page: Page, key: string) => page.locator(`[data-key="${key}"]`).click();

test.for(screens)("a hundred requests of one run are read and decided on one page: $name", async (screen) => {
  const prefix = `${screens.indexOf(screen)}-2027-`;
  await bank.runRefunds(times(100, (i) => item(prefix + (100 + i), Number(`${i}.1`))));
  const { page, look } = await open(screen);
  await row(page, `${prefix}199`).waitFor();
  expect(await page.locator(".run-group").count()).toBe(1);
  expect(await page.locator(".sums").innerText()).toContain(screen.total);
  const cutOff = await page
    .locator(".rows, .sums, td:not(.state), td > button")
    .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent));
  expect.soft(cutOff.slice(0, 3)).toEqual([]);

  await page.locator(".run-group > header input").check();
  expect((await page.locator(".desk-foot").boundingBox())!.height).toBeLessThan(800 / 12);
  await look("hundred");
  await press(page, "A");
  expect(await page.getByRole("dialog").innerText()).toContain(screen.total);
  await look("batch");
  await page.locator("dialog [type=submit]").click();
  await expect.poll(() => page.locator(".state .success").count()).toBe(100);
  expect(bank.booked.filter(({ invoice }) => invoice.startsWith(prefix))).toHaveLength(100);
});

test.for([screens[0], screens[3]])("no state of the inbox has a finding: $name", async (screen) => {
  const [failed, lost] = [`F-${screen.name}`, `L-${screen.name}`];
  bank.rejected.add(failed);
  bank.dropped.add(lost);
  for (const invoice of [failed, lost])
    await bank.decide(ben, (await bank.runRefunds([item(invoice, 80)])).pending[0]!.id, "approve");
  await askToBookInvoice(bank);
  const { pending } = await bank.ask("Refund the three returns", [
    refund("R-1", 15),
    refund("R-2", 4800),
    refund("R-3", 12.5),
  ]);
  await bank.decide(cleo, pending[2]!.id, "approve");
  const { page, look } = await open(screen);
  await row(page, "R-1").waitFor();
  await look("list");

  await row(page, "rechnung.pdf").locator("button").click();
  await page.locator(".evidence button.info").nth(1).click();
  await page.locator(".documents img").evaluate((image: HTMLImageElement) => image.decode());
  await look("document");
  await press(page, "e");
  await page.locator(".list-item").last().scrollIntoViewIfNeeded();
  await look("edit-lines");
  await page.keyboard.press("Escape");
  await press(page, "Escape");

  await row(page, failed).first().locator("button").click();
  await page.locator(".evidence").waitFor();
  await look("failed");
  await press(page, "s");
  await press(page, "Escape");

  await row(page, "R-1").locator("button").click();
  await press(page, "e");
  await page.locator("dialog").getByLabel("Amount").fill("20000");
  await look("edit");
  await page.locator("dialog [type=submit]").click();
  await page.locator("dialog .changes").waitFor();
  await bank.decide(cleo, pending[0]!.id, "approve");
  await page.locator("dialog .dialog-foot .notice").waitFor();
  await look("edit-overtaken");
  await page.keyboard.press("Escape");
  await look("overtaken");
  await press(page, "Escape");

  await page.locator(".tabs a").last().click();
  await row(page, "R-3").first().waitFor();
  await look("record");
  await page.context().setOffline(true);
  await page.locator(".desk-alert .notice").waitFor();
  await look("lost");
});
