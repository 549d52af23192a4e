import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { findings } from "./findings";
import type { World } from "./world";

const phone = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

const all = [
  { name: "desktop-en", options: { locale: "en-GB" } },
  { name: "phone-de", options: { locale: "de-DE", colorScheme: "dark", ...phone } },
  { name: "desktop-de", options: { locale: "de-DE" } },
  { name: "phone-en", options: { locale: "en-GB", ...phone } },
] as const;

/** With SCREENSHOTS set, each language is looked at in each width, and the pictures go to screenshots/. */
export const screens = process.env.SCREENSHOTS ? all : all.slice(0, 2);

/** A user's page, and a function that checks it for findings once a selector shows that it is ready. */
export async function onScreen(world: World, user: string, { name, options }: (typeof all)[number]) {
  const page = await world.page(user, options);
  await page.addInitScript(axe.source);
  const look = async (state: string, ready: string) => {
    await page.locator(ready).last().waitFor();
    await page.evaluate(() => document.fonts.ready);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: `screenshots/${state}-${name}.png`, animations: "disabled" });
    expect.soft(await findings(page), state).toEqual([]);
  };
  return { page, look };
}

/** Starts a chat through the API, which takes no words of the page's language, and opens it. */
export async function openChat(page: Page, message: string, agent = "office"): Promise<void> {
  const started = await page.request.post("/api/v1/runs", { data: { agent, message }, failOnStatusCode: true });
  await page.goto(`/chat/${((await started.json()) as { thread: string }).thread}`);
}
