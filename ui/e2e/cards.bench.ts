import { loadavg } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { call, type Reply } from "./model";
import { anna, pageMeter, reached, say, useWorld } from "./world";

const world = useWorld();
const turns = 100;
const customers = ["Meyer", "Schulz", "Krüger", "Bau", "GmbH"]; // few enough calls in a row that none is folded away
const quantile = (values: number[], q: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(q * (values.length - 1))]!.toFixed(0);

async function fillThread(page: Page): Promise<string> {
  let thread: string | undefined;
  for (let turn = 0; turn < turns; turn++) {
    const data = { agent: "office", message: `Check the invoices, round ${turn}`, thread };
    const started = (await (await page.request.post("/api/v1/runs", { data })).json()) as {
      run: string;
      thread: string;
    };
    await page.request.get(`/api/v1/runs/${started.run}?wait=60`);
    thread = started.thread;
  }
  return `/chat/${thread}`;
}

/** Milliseconds from the start of the navigation to the frame after the one that holds every card. */
async function open(page: Page, address: string, cards: number): Promise<number> {
  await page.goto(address, { waitUntil: "commit" });
  return page.evaluate(async (expected) => {
    while (document.getElementsByClassName("call").length < expected) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
  }, cards);
}

/** The gaps between frames while an answer streams in, and the main thread's share of that time. */
async function stream(page: Page) {
  const meter = await pageMeter(page);
  await say(page, "Write at length");
  await reached(page, "Running");
  const before = (await meter()).cpu;
  const gaps = await page.evaluate(async () => {
    const status = document.querySelector(".thread > [role=status]")!;
    const frames: number[] = [];
    while (status.textContent === "Running") frames.push(await new Promise(requestAnimationFrame));
    return frames.slice(1).map((time, i) => time - frames[i]!);
  });
  return { gaps, msAFrame: ((await meter()).cpu - before) / gaps.length };
}

test.for([500, 5000])("a thread with %i cards", { timeout: 900_000 }, async (cards) => {
  const steps = Array.from({ length: cards / turns / customers.length }, (_, step): Reply => [
    "I will look these up.",
    ...customers.map((name) => call("find_open_invoices", { customer: step % 2 ? name.toLowerCase() : name })),
  ]);
  world.model.on("Check the invoices", ...steps, [
    "**Four** invoices are open:\n\n- Meyer Bau has two\n- Schulz and Krüger have one each",
  ]);
  const pieces = Array.from({ length: 400 }, (_, i) => (i % 20 === 19 ? "and that is **all**.\n\n" : "more words "));
  world.model.on(
    "Write at length",
    pieces.flatMap((piece) => [piece, () => pause(10)]),
  );

  const address = await fillThread(await world.page(anna));
  const times: number[] = [];
  const cpu: number[] = [];
  let page: Page | undefined;
  for (let i = 0; i < 5; i++) {
    await page?.context().close();
    page = await world.page(anna); // with an empty cache
    const meter = await pageMeter(page);
    times.push(await open(page, address, cards));
    cpu.push((await meter()).cpu);
  }
  expect(await page!.locator(".call").count()).toBe(cards);
  await expect
    .poll(() =>
      page!
        .locator(".turn-foot")
        .last()
        .evaluate((foot) => foot.getBoundingClientRect().bottom < innerHeight),
    )
    .toBe(true);
  const { gaps, msAFrame } = await stream(page!);
  console.log(
    `${cards} cards: opens in ${quantile(times, 0.5)} ms (median of 5; ${quantile(times, 0)} to ${quantile(times, 1)}), with ${quantile(cpu, 0.5)} ms of CPU;`,
    `at 100 deltas a second, frames are ${quantile(gaps, 0.5)} ms apart (p95 ${quantile(gaps, 0.95)}, worst ${quantile(gaps, 1)})`,
    `and take ${msAFrame.toFixed(1)} ms of CPU each; load ${loadavg()[0]!.toFixed(1)}`,
  );
});
