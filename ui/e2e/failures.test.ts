import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serve, type Loopback } from "./loopback";
import { call } from "./model";
import { onScreen, openChat, screens } from "./screens";
import type { Server } from "./server";
import { anna, useWorld } from "./world";

/** A shop that refuses every login, and a mail server that is down. */
let shop: Loopback;
let down: Loopback;
beforeAll(async () => {
  shop = await serve((_, response) => response.writeHead(401).end());
  down = await serve(() => {});
  down.close();
});
afterAll(() => shop.close());

function prepare(server: Server): void {
  const write = (file: string, value: object) => server.write(file, JSON.stringify(value));
  const orders = { title: "Open orders", description: "Lists them.", effect: "read", path: "/orders" };
  write("integrations/shop.yaml", { type: "http", base_url: shop.url, tools: { get_orders_v2: orders } });
  const thank = {
    description: "Thanks.",
    approval: "none",
    to: ["meyer@example.com"],
    subject: "Thank you",
    body: "Thanks.",
  };
  write("integrations/post.yaml", {
    type: "smtp",
    url: down.url.replace("http", "smtp"),
    from: "a@example.com",
    tools: { thank },
  });
  write("workflows/thanks.yaml", { description: "Thanks.", steps: [{ id: "mail", tool: "post.thank" }] });
  const tools = { integrations: ["shop", "post"], workflows: ["thanks"], agents: ["sales"] };
  write("agents/office.yaml", { model: "claude-sonnet-5-6", tools });
}

const world = useWorld({ prepare });

const words = {
  en: {
    login: "did not accept the login",
    mail: "so no mail went out",
    step: "The step “mail” did not",
    model: "overloaded",
  },
  de: {
    login: "Anmeldung abgelehnt",
    mail: "keine E-Mail versendet",
    step: "Der Schritt „mail“ ist nicht",
    model: "überlastet",
  },
};

const errors = (page: Page) => page.locator(".call-error, .turn [role=alert]").allInnerTexts();

test.for(screens)("a failure says its cause in the reader's language, also from below: $name", async (screen) => {
  const { page, look } = await onScreen(world, anna, screen);
  const { login, mail, step, model } = screen.name.endsWith("de") ? words.de : words.en;
  const expectErrors = async (...causes: string[]) => {
    expect(await errors(page)).toEqual(causes.map((cause): unknown => expect.stringMatching(cause)));
    expect(await page.locator(".turns").innerText()).not.toMatch(/127\.0\.0\.1|401|529|Step mail|get_orders/);
  };

  world.model.on(
    "List the orders, and thank Meyer",
    [call("get_orders_v2", {}), call("thank", {})],
    ["I could do neither."],
  );
  await openChat(page, "List the orders, and thank Meyer");
  await look("systems-failed", ".turn-foot");
  await expectErrors(login, mail);
  expect(await page.locator(".call-title").first().innerText()).toContain("Open orders");

  const below = [call("workflow_thanks", {}), call("delegate", { agent: "sales", task: "Find the deal" })];
  world.model.on("Have it done", below, ["Neither has worked."]);
  world.model.on("Find the deal");
  world.model.failures.set("Find the deal", 529);
  await openChat(page, "Have it done");
  await look("below-failed", ".turn-foot");
  await expectErrors(`${step}.*${mail}`, model);

  const started = await page.request.post("/api/v1/workflows/thanks/runs", { data: {}, failOnStatusCode: true });
  await page.goto(`/chat/${((await started.json()) as { thread: string }).thread}`);
  await look("workflow-failed", ".turn-foot");
  await expectErrors(mail, `${step}.*${mail}`);
});
