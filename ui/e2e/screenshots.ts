import { test } from "vitest";
import { loginScene, tour, visit } from "./tour";
import { anna, useWorld } from "./world";

const world = useWorld();
const only = new RegExp(process.env.SCENES ?? "");

const screens = [
  { name: "desktop", locale: "en-GB", viewport: { width: 1280, height: 800 } },
  { name: "phone", locale: "de-DE", viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true },
];

test("writes every page to screenshots/, at both widths and in both themes", { timeout: 900_000 }, async () => {
  const scenes = [loginScene, ...(await tour(world))].filter((scene) => only.test(scene.name));
  for (const { name, ...screen } of screens) {
    const [visitor, user] = [await world.page(undefined, screen), await world.page(anna, screen)];
    for (const scene of scenes) {
      const page = scene === loginScene ? visitor : user;
      await visit(page, scene);
      for (const colorScheme of ["light", "dark"] as const) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: `screenshots/${scene.name}-${name}-${colorScheme}.png`, animations: "disabled" });
      }
    }
  }
});
