import { loadavg } from "node:os";
import { expect, test } from "vitest";
import { cleo, item, useBank } from "./bank";
import { times } from "./company";
import { ben, pageMeter } from "./world";

const bank = useBank();
const [runs, itemsOfARun] = [100, 100];

function spread(values: number[]): string {
  const sorted = values.toSorted((a, b) => a - b).map(Math.round);
  return `${sorted[sorted.length >> 1]} ms (median of ${sorted.length}; ${sorted[0]} to ${sorted.at(-1)})`;
}

test("the inbox with 10,000 waiting", { timeout: 900_000 }, async () => {
  for (let run = 0; run < runs; run++) await bank.runRefunds(times(itemsOfARun, (i) => item(`R-${run}-${i}`, i + 0.5)));
  expect(await (await bank.as(ben))("GET inbox")).toMatchObject({ can_decide: runs * itemsOfARun });

  const [opening, cpu]: [number[], number[]] = [[], []];
  for (let i = 0; i < 7; i++) {
    const page = await bank.world.page(ben); // with an empty cache
    const meter = await pageMeter(page);
    await page.goto("/inbox", { waitUntil: "commit" });
    // From the start of the navigation to the frame after the one that holds the rows.
    const painted = page.evaluate(async () => {
      while (!document.querySelector("tr[data-id]")) await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      return performance.now();
    });
    opening.push(await painted);
    cpu.push((await meter()).cpu);
    await page.context().close();
  }

  const page = await bank.inbox(ben);
  const ids = await page.locator("tr[data-id]").evaluateAll((rows) => rows.map((row) => row.dataset.id!));
  const showing: number[] = [];
  await bank.as(cleo);
  for (const id of ids.slice(0, 15)) {
    // From before the colleague's request is sent to the frame after the one that names them.
    const shown = page.evaluate(
      async ([selector, name]) => {
        while (!document.querySelector(selector)?.textContent.includes(name)) await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        return Date.now();
      },
      [`tr[data-id="${id}"]`, cleo] as const,
    );
    const sent = Date.now();
    await bank.decide(cleo, id, "approve");
    showing.push((await shown) - sent);
  }
  console.log(
    `10,000 waiting: the inbox opens in ${spread(opening)}, with ${spread(cpu)} of the page's CPU;`,
    `a colleague's decision shows in ${spread(showing)}; load ${loadavg()[0]!.toFixed(1)}`,
  );
});
