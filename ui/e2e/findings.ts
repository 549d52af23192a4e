import type axe from "axe-core";
import type { Page } from "playwright-core";

/** What axe finds, and whatever is wider than the screen. The page must have axe.source as an init script. */
export function findings(page: Page): Promise<string[]> {
  return page.evaluate(async () => {
    const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ["violations"] });
    const wide = [...document.querySelectorAll("html, .scroller, dialog")].filter(
      (element) => element.scrollWidth > element.clientWidth,
    );
    return [
      ...violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)),
      ...wide.map((element) => `too wide: ${element.className}`),
    ];
  });
}
