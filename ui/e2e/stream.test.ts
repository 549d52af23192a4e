import { request } from "node:http";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "./loopback";
import { call, gate } from "./model";
import { anna, button, reached, say, useWorld } from "./world";

const world = useWorld();
const answers = (page: Page) => page.locator(".markdown").allInnerTexts();

test("a reload in mid-answer rejoins the run, and repeats no text", async () => {
  const rest = gate();
  world.model.on("Tell me slowly", ["One, ", "two, ", rest.wait, "three."]);
  const page = await world.page(anna);
  await world.ask(page, "Tell me slowly");
  await page.getByText("One, two,").waitFor();
  await page.reload();
  await page.getByText("One, two,").waitFor();
  rest.open();
  await reached(page, "Completed");
  expect(await answers(page)).toEqual(["One, two, three."]);
});

test("after a restart in mid-answer the open page shows the new attempt alone", async () => {
  world.model.on("Tell me twice", ["A first attempt", gate().wait]);
  const page = await world.page(anna);
  await world.ask(page, "Tell me twice");
  await page.getByText("A first attempt").waitFor();
  await world.server.kill();
  world.model.on("Tell me twice", ["The second attempt."]);
  await world.server.start();
  await reached(page, "Completed");
  expect(await answers(page)).toEqual(["The second attempt."]);
});

test("closing the tab leaves the run alone, and Stop cancels the model's request", async () => {
  world.model.on("Never finish", ["Still going", gate().wait]);
  const first = await world.page(anna);
  await world.ask(first, "Never finish");
  await first.getByText("Still going").waitFor();
  await first.close();

  const page = await world.page(anna);
  await page.goto(first.url());
  await page.getByText("Still going").waitFor();
  const abandoned = () => world.model.seen.filter((seen) => seen.ask === "Never finish").map((seen) => seen.abandoned);
  expect(abandoned()).toEqual([false]);
  await button(page, "Stop").click();
  await reached(page, "Stopped");
  await expect.poll(abandoned).toEqual([true]);

  await say(page, "Are you there?");
  await reached(page, "Completed");
});

test("a stream that drops after each event gives the same transcript as an unbroken one", async () => {
  const passed: number[] = [];
  const proxy = await serve((incoming, outgoing) => {
    const onward = request(
      world.server.url + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (reply) => {
        outgoing.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
        if (!incoming.url?.includes("/events")) return void reply.pipe(outgoing);
        let received = "";
        reply.setEncoding("utf8").on("data", (chunk: string) => {
          const event = (received += chunk)
            .split("\n\n")
            .slice(0, -1)
            .find((frame) => /^data: \{"run"/m.test(frame));
          if (!event || outgoing.writableEnded) return;
          passed.push(Number(/^id: (\d+)/m.exec(event)?.[1] ?? 0));
          outgoing.end(event + "\n\n");
        });
      },
    );
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
  onTestFinished(proxy.close);

  const rest = gate();
  const find = (customer: string) => call("find_open_invoices", { customer });
  world.model.on("Look twice", ["Looking.", find("Schulz"), find("Meyer")], ["Three are ", rest.wait, "open."]);
  const [unbroken, broken] = [await world.page(anna), await world.page(anna)];
  await world.ask(unbroken, "Look twice");
  await broken.goto(proxy.url + new URL(unbroken.url()).pathname);
  await expect.poll(() => passed.filter((seq) => seq === 0).length).toBeGreaterThan(2);
  await expect.poll(() => answers(broken)).toEqual(["Looking.", "Three are"]);
  rest.open();

  await Promise.all([reached(unbroken, "Completed"), reached(broken, "Completed")]);
  expect(await broken.locator(".turns").innerText()).toBe(await unbroken.locator(".turns").innerText());
  const stored = passed.filter(Boolean);
  expect(stored).toEqual(stored.map((_, i) => i + 1));
});

test("a connection that goes silent without closing is reported, and the page rejoins", async () => {
  let isSilent = false;
  const proxy = await serve((incoming, outgoing) => {
    if (isSilent) return;
    const onward = request(
      world.server.url + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (reply) => {
        outgoing.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
        reply.on("data", (chunk) => (isSilent ? onward.destroy() : outgoing.write(chunk)));
        reply.on("end", () => outgoing.end()).on("error", () => {});
      },
    );
    onward.on("error", () => {});
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
  onTestFinished(proxy.close);

  const rest = gate();
  world.model.on("Tell me through a tunnel", ["One, ", rest.wait, "two."]);
  const [direct, page] = [await world.page(anna), await world.page(anna)];
  await world.ask(direct, "Tell me through a tunnel");
  await page.clock.install();
  await page.goto(proxy.url + new URL(direct.url()).pathname);
  await page.getByText("One,").waitFor();
  isSilent = true;
  rest.open();
  await reached(direct, "Completed");

  const notice = page.locator(".thread-foot .notice");
  await page.clock.fastForward(36_000);
  await notice.waitFor();
  expect(await answers(page)).toEqual(["One,"]);
  isSilent = false;
  // An attempt that began in the silence has to run out first.
  await expect
    .poll(() => page.clock.fastForward(36_000).then(() => answers(page)), { interval: 500 })
    .toEqual(["One, two."]);
  await notice.waitFor({ state: "detached" });
});

test("two dollar amounts with bold text between them are shown as written", async () => {
  world.model.on("Name the prices", [
    "It costs $5 **per seat** and $1,200.50 a year, ~5 or ~6 more_or_less &amp; so on.",
  ]);
  const page = await world.page(anna);
  await world.ask(page, "Name the prices");
  await reached(page, "Completed");
  expect(await answers(page)).toEqual(["It costs $5 per seat and $1,200.50 a year, ~5 or ~6 more_or_less & so on."]);
  expect(await page.locator(".markdown strong").allInnerTexts()).toEqual(["per seat"]);
});

test("tags and code fences in text, arguments and results stay inert, and cards stay apart", async () => {
  const markup = '</div><img src=x onerror="alert(1)"> ```js <b>bold</b>';
  const ask = call("ask_user", { question: "Which?", choices: [markup, "Plain"] });
  world.model.on(
    "Mix it up",
    ["Before\n\n```\nunclosed", ask],
    ["Between <b>tags</b>", call("find_customers", { name: markup })],
    ["After."],
  );
  const page = await world.page(anna);
  await world.ask(page, "Mix it up");
  await button(page, markup).click();
  await reached(page, "Completed");
  for (const card of await page.locator(".call-head").all()) await card.click();

  const parts = await page.locator(".turn > :is(.markdown, .calls)").allInnerTexts();
  expect(parts).toEqual(
    ["Before", markup, "Between <b>tags</b>", markup, "After."].map((text): unknown => expect.stringContaining(text)),
  );
  expect(await page.locator(".turns :is(img, b, script)").count()).toBe(0);
});

test("an image in a reply is not fetched until the user asks for it", async () => {
  const asked: string[] = [];
  const elsewhere = await serve((incoming, outgoing) => outgoing.end(asked.push(incoming.url ?? "").toString()));
  onTestFinished(elsewhere.close);
  world.model.on("Show a chart", [`![Sales](${elsewhere.url}/chart.png) <img src="${elsewhere.url}/tag.png">`]);
  const page = await world.page(anna, { bypassCSP: true }); // so that it is the app that holds back
  await world.ask(page, "Show a chart");
  await reached(page, "Completed");
  expect(await page.locator(".turns img").count()).toBe(0);
  expect(asked).toEqual([]);
  await page.getByRole("link", { name: /Sales/ }).click();
  await expect.poll(() => asked[0]).toBe("/chart.png");
});

test("a failed call shows its error and what was tried, with a large number unchanged", async () => {
  world.model.on("Use a long ID", [
    call("update_deal_status", '{"customer_id": 9007199254740993, "status": "signed"}'),
  ]);
  const page = await world.page(anna);
  await world.ask(page, "Use a long ID");
  await reached(page, "Completed");
  expect(await page.locator(".call").innerText()).toMatch(/9007199254740993 · signed.*Refused.*not valid/s);
  await page.locator(".call-head").click();
  await page.getByText(/status.*lead/).waitFor();
});

test("a call is a collapsed card between message and answer, and opens to its name, input and result", async () => {
  world.model.on("Where is Krüger?", [call("find_customers", '{"name": "Krüger"}')], ["In the north."]);
  const page = await world.page(anna);
  await world.ask(page, "Where is Krüger?");
  await reached(page, "Completed");
  const head = page.locator(".call-head");
  expect(await head.getAttribute("aria-expanded")).toBe("false");
  expect(await page.locator("main").innerText()).toMatch(/Where is Krüger\?.*Find customers.*In the north/s);
  expect(await page.locator(".call").innerText()).not.toContain("Bremen");
  await head.click();
  expect(await page.locator(".call-body").innerText()).toMatch(/^Technical name: find_customers.*Krüger.*Bremen/s);
});
