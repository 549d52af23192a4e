import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { button, reached, useWorld } from "./world";

const world = useWorld({ accounts: false });

/** Starts `werk demo` with no model, and returns the link that logs in. */
async function startDemo(): Promise<string> {
  const { PATH, HOME, XDG_CACHE_HOME, WERK_BINARY } = process.env;
  const demo = spawn(WERK_BINARY!, ["demo", "--json", "--addr", "127.0.0.1:0"], {
    env: { PATH, HOME, XDG_CACHE_HOME },
  });
  onTestFinished(async () => void (demo.kill("SIGINT") && (await once(demo, "exit"))));
  const [announced] = (await once(demo.stdout, "data")) as [Buffer];
  return (JSON.parse(String(announced)) as { login_link: string }).login_link;
}

test("the demo opens on the agent that can answer its suggestions, which are in the reader's language", async () => {
  const page = await world.page(undefined, { locale: "de-DE" });
  await page.goto(await startDemo());
  await button(page, "Wir haben den Auftrag von Meyer gewonnen.").click();
  await page.keyboard.press("Enter");
  await page.getByText("Welcher Meyer?").first().waitFor();
  await page.locator(".request .choice").first().click();
  await page.getByText("from offer to won").waitFor();
  await button(page, "Freigeben").click();
  await reached(page, "Abgeschlossen");
  expect(await page.locator(".markdown").last().innerText()).toBe("1 von 1 Aufträgen wurden geändert.");
});
