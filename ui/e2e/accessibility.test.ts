import axe from "axe-core";
import { beforeAll, expect, test } from "vitest";
import { findings } from "./findings";
import { call } from "./model";
import { loginScene, tour, visit, type Scene } from "./tour";
import { anna, reached, useWorld } from "./world";

const world = useWorld();
let scenes: Scene[];
beforeAll(async () => void (scenes = await tour(world)));

test.for([
  { screen: "a desktop, light, in English", options: { colorScheme: "light" } },
  {
    screen: "a phone, dark, in German",
    options: { colorScheme: "dark", locale: "de-DE", viewport: { width: 360, height: 740 }, hasTouch: true },
  },
] as const)("no page has a finding on $screen", { timeout: 600_000 }, async ({ options }) => {
  const [visitor, user] = [await world.page(undefined, options), await world.page(anna, options)];
  await Promise.all([visitor, user].map((page) => page.addInitScript(axe.source)));
  const found: string[] = [];
  for (const scene of [loginScene, ...scenes]) {
    const page = scene === loginScene ? visitor : user;
    await visit(page, scene);
    found.push(...(await findings(page)).map((finding) => `${scene.name}: ${finding}`));
  }
  expect(found).toEqual([]);
});

test("a person asks and approves with the keyboard alone", async () => {
  world.model.on("Keys only", [call("update_deal_status", { customer_id: 4, status: "lost" })]);
  const page = await world.page(anna);
  await page.goto("/?agent=office");
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("Keys only");
  await page.keyboard.press("Enter");
  await reached(page, "Waiting");
  for (const name of ["Deny", "Edit", "Approve"]) {
    await page.keyboard.press("Shift+Tab");
    expect(await page.locator(":focus").innerText()).toBe(name);
  }
  await page.keyboard.press("Enter");
  await reached(page, "Completed");
});

test("on a phone the menu opens, leads to a page and closes", async () => {
  const page = await world.page(anna, { viewport: { width: 360, height: 740 }, hasTouch: true });
  await page.goto("/");
  await page.getByRole("button", { name: "Menu" }).tap();
  await page.getByRole("link", { name: "Agents" }).tap();
  await page.getByRole("heading", { name: "Agents" }).waitFor();
  await page.getByRole("dialog").waitFor({ state: "detached" });
});
