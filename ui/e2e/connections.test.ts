import type { Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { call } from "./model";
import { startProvider } from "./provider";
import { onScreen, openChat, screens } from "./screens";
import type { Server } from "./server";
import { anna, ben, button, reached, useWorld } from "./world";

let provider: Awaited<ReturnType<typeof startProvider>>;
beforeAll(async () => void (provider = await startProvider()));
afterAll(() => provider.close());

function prepare(server: Server): void {
  const system = (name: string, description: string, personal: unknown, tools: object) =>
    server.write(
      `integrations/${name}.yaml`,
      JSON.stringify({ type: "http", description, base_url: provider.url, auth: { personal }, tools }),
    );
  const paged = { type: "object", properties: { page: { type: "integer" } } };
  const read = (title: string) => ({
    title,
    description: "Lists the user's own.",
    effect: "read",
    path: "/own",
    input_schema: paged,
  });
  const oauth2 = { auth_url: `${provider.url}/authorize`, token_url: `${provider.url}/token`, client_id: "werk" };
  const input_schema = { type: "object", properties: { customer: { type: "string" } }, required: ["customer"] };
  const add_lead = {
    title: "Add a lead",
    description: "Adds one.",
    method: "POST",
    path: "/own",
    input_schema,
    body: "{{ input }}",
  };
  system(
    "leads",
    "The sales team's leads",
    { oauth2 },
    { my_leads: read("My leads"), add_lead: { ...add_lead, approval: "accounting" } },
  );
  system("tickets", "The help desk", "bearer", { my_tickets: read("My tickets") });
  system("hours", "Time sheets", "basic", { my_hours: read("My hours") });
  server.write("agents/own.yaml", "model: claude-sonnet-5-6\ntools: {integrations: [leads, tickets, hours]}\n");
}

const world = useWorld({ prepare });

beforeAll(() => {
  for (const what of ["leads", "tickets", "hours"])
    world.model.on(`Show my ${what}`, [call(`my_${what}`, {})], ["Here they are."]);
  world.model.on("Add Meyer as a lead", [call("add_lead", { customer: "Meyer Bau GmbH" })], ["Added."]);
});

afterEach(async () => {
  for (const user of [anna, ben]) {
    const { request } = await world.page(user);
    const open = (await (await request.get("/api/v1/requests")).json()) as { root: string }[];
    for (const { root } of open) await request.post(`/api/v1/runs/${root}/cancel`);
    for (const name of ["leads", "tickets", "hours"]) await request.delete(`/api/v1/connections/${name}`);
  }
});

const ask = (page: Page, message: string) => openChat(page, message, "own");
const lastResult = () => world.model.seen.at(-1)?.results;

/** Goes to the provider's page by the form in sight, and follows one of its links back. */
async function signIn(page: Page, link: string): Promise<void> {
  await page.locator(".request, dialog").locator("[type=submit]").click();
  await page.getByRole("link", { name: link, exact: true }).click();
  await page.locator(".shell").waitFor();
}

test("two users each connect their own account, and a write runs as its asker, whoever approves it", async () => {
  const [annas, bens] = [await world.page(anna), await world.page(ben)];
  await ask(annas, "Show my leads");
  await signIn(annas, "a.berger");
  await annas.getByText("Here they are.").waitFor();
  expect(lastResult()).toContain("a.berger");
  expect(annas.url()).toMatch(/\/chat\/\w+$/);

  await ask(bens, "Show my leads");
  await reached(bens, "Waiting");
  await bens.goto("/inbox");
  await bens.locator(".rows td > button").click();
  await signIn(bens, "b.okafor");
  await bens.locator(".pane").getByText("Account connected").waitFor();
  await expect.poll(lastResult).toContain("b.okafor");

  const account = "Account: a.berger@crm.example at leads";
  await ask(annas, "Add Meyer as a lead");
  await annas.getByText(account).waitFor();
  await bens.goto("/inbox");
  await bens.locator(".rows td > button").click();
  await bens.getByText(account).waitFor();
  await button(bens, "Approve").click();
  await reached(annas, "Completed");
  await annas.getByText(account).waitFor();
  expect(provider.writers).toEqual(["a.berger"]);
  await bens.goto("/inbox?view=decided");
  await bens.locator(".rows td > button").first().click();
  await bens.getByText(account).waitFor();
});

test("a token or a password is taken in the card, and the run goes on by itself", async () => {
  const page = await world.page(ben);
  await ask(page, "Show my tickets");
  await page.getByLabel("Token").fill("token-desk7");
  await button(page, "Connect").click();
  await reached(page, "Completed");
  expect(lastResult()).toContain("desk7");

  await ask(page, "Show my hours");
  await page.getByLabel("User name").fill("okafor");
  await page.getByLabel("Password").fill("secret");
  await page.keyboard.press("Enter");
  await reached(page, "Completed");
  expect(lastResult()).toContain("okafor");
});

test("two calls that need one account have one form, and one Not now ends both", async () => {
  world.model.on("Look twice", [call("my_leads", {}), call("my_leads", { page: 2 })]);
  const page = await world.page(ben);
  await ask(page, "Look twice");
  await page.getByText("This waits for the same account").first().waitFor();
  await button(page, "Not now").click();
  await reached(page, "Completed");
});

test("refusing at the provider leaves the card open, and Not now lets the run go on without the call", async () => {
  const page = await world.page(anna);
  await ask(page, "Show my leads");
  await signIn(page, "Refuse");
  await page.getByText("You did not allow the access").waitFor();
  await button(page, "Not now").click();
  await reached(page, "Completed");
  await page.getByText("No account connected, so this was not done").waitFor();
  expect(lastResult()).not.toContain("owner");
});

test("Settings connect and disconnect an account, and one that has lapsed asks again", async () => {
  const page = await world.page(anna);
  const entry = page.getByRole("listitem").filter({ hasText: "leads" });
  await page.goto("/settings");
  await page.getByRole("link", { name: "Connections" }).click();
  await button(entry, "Connect").click();
  await signIn(page, "a.berger");
  await entry.getByText("a.berger@crm.example").waitFor();

  provider.revoked.add("a.berger");
  await ask(page, "Show my leads");
  await page.getByText("Your login to “leads” is no longer valid").waitFor();
  await signIn(page, "a.berger");
  await reached(page, "Completed");

  await page.goto("/settings/connections");
  await button(entry, "Disconnect").click();
  await button(page.getByRole("dialog"), "Disconnect").click();
  await entry.getByText("Not connected").waitFor();
});

test("a card that has waited says where the credentials go now, and takes the kind that is needed now", async () => {
  const page = await world.page(ben);
  await ask(page, "Show my hours");
  await page.getByLabel("Password").waitFor();
  const moved = provider.url.replace("127.0.0.1", "localhost");
  const tools = { my_hours: { description: "Lists them.", effect: "read", path: "/own" } };
  const listed = async () => (await page.request.get("/api/v1/connections")).text();
  world.server.write(
    "integrations/hours.yaml",
    JSON.stringify({ type: "http", base_url: moved, auth: { personal: "bearer" }, tools }),
  );
  await expect.poll(listed).toContain(new URL(moved).host);
  await page.reload();
  await page.locator(".request").getByText(new URL(moved).host).waitFor();
  await page.getByLabel("Token").fill("token-okafor");
  await button(page, "Connect").click();
  await reached(page, "Completed");
  prepare(world.server);
  await expect.poll(listed).not.toContain(new URL(moved).host);
});

test("an account that is swapped or disconnected while a write waits is asked about again", async () => {
  const [annas, bens] = [await world.page(anna), await world.page(ben)];
  const approve = async (account: string) => {
    await bens.goto("/inbox");
    await bens.locator(".rows td > button").click();
    await bens.getByText(`Account: ${account}@crm.example at leads`).waitFor();
    await button(bens, "Approve").click();
  };
  const before = provider.writers.length;
  await ask(annas, "Add Meyer as a lead");
  await signIn(annas, "a.berger");
  await annas.locator(".acts-as").waitFor();
  await annas.request.delete("/api/v1/connections/leads");
  await approve("a.berger");
  await signIn(annas, "b.okafor");
  await annas.getByText("Account: b.okafor@crm.example at leads").waitFor();
  expect(provider.writers.slice(before)).toEqual([]);
  await approve("b.okafor");
  await reached(annas, "Completed");
  expect(provider.writers.slice(before)).toEqual(["b.okafor"]);
});

test("a mistyped password is not called connected or expired", async () => {
  const page = await world.page(ben);
  await ask(page, "Show my hours");
  await page.getByLabel("User name").fill("okafor");
  await page.getByLabel("Password").fill("secert");
  await page.keyboard.press("Enter");
  await page.getByText("or was mistyped").waitFor();
  expect(await page.locator(".call").innerText()).not.toContain("Account connected");
  await page.goto("/settings/connections");
  await page.getByText("Not accepted").waitFor();
  expect(await page.locator("main").innerText()).toMatch(/Memory\s+Connections\s+API tokens/);
});

test("a sign-in that another tab has replaced leads to the list of connections", async () => {
  const first = await world.page(anna);
  const second = await first.context().newPage();
  await ask(first, "Show my leads");
  await second.goto(first.url());
  await button(first, "Sign in to connect").click();
  await first.getByRole("link", { name: "a.berger" }).waitFor();
  await signIn(second, "a.berger");
  await first.getByRole("link", { name: "a.berger" }).click();
  await first.getByText("gave way to a newer one").waitFor();
  await first.getByText("a.berger@crm.example").waitFor();
});

test("an approver reads that a write waits for an account, and that a yes for another account was not used", async () => {
  const [annas, bens] = [await world.page(anna), await world.page(ben)];
  const approve = async (account: string) => {
    await annas.getByText(`Account: ${account}`).waitFor();
    await bens.goto("/inbox");
    await bens.locator(".rows td > button").click();
    await bens.locator(".pane .action").getByText("Customer", { exact: true }).waitFor();
    if (account === "a.berger") await annas.request.delete("/api/v1/connections/leads");
    await button(bens, "Approve").click();
  };
  await ask(annas, "Add Meyer as a lead");
  await signIn(annas, "a.berger");
  await approve("a.berger");
  await bens.getByText("waits until the person who asked connects their account").waitFor();
  await signIn(annas, "b.okafor");
  await approve("b.okafor");
  await reached(annas, "Completed");

  await bens.goto("/inbox?view=decided");
  const row = (account: string) => bens.locator(".rows tr", { hasText: account }).first().innerText();
  expect(await row("b.okafor")).toContain("Done");
  expect(await row("a.berger")).toContain("Not carried out");
});

test.for(screens)("no state of a personal account has a finding: $name", async (screen) => {
  const { page, look } = await onScreen(world, anna, screen);
  await ask(page, "Show my tickets");
  await look("connect-token", "[name=token]");
  await page.locator(".request form [type=button]").click();
  await look("connect-declined", ".turn-foot");
  await ask(page, "Show my hours");
  await look("connect-password", "[name=password]");
  await page.goto("/inbox");
  await page.locator(".rows td > button").click();
  await look("connect-inbox", "[name=password]");
  await page.request.put("/api/v1/connections/hours", { data: { username: "berger", password: "secret" } });

  await ask(page, "Add Meyer as a lead");
  await signIn(page, "Refuse");
  await look("connect-oauth-refused", ".request [type=submit]");
  await signIn(page, "a.berger");
  await look("account-approval", ".acts-as");
  const approver = await onScreen(world, ben, screen);
  await approver.page.goto("/inbox");
  await approver.page.locator(".rows td > button").click();
  await approver.look("account-inbox", ".evidence");
  await approver.page.locator("[data-key=a]").click();
  await look("account-record", ".turn-foot");

  provider.revoked.add("a.berger");
  await ask(page, "Show my leads");
  await look("connect-lapsed", ".request [type=submit]");
  await page.goto("/settings/connections");
  await look("connections", ".connections");
  await page.locator(".connections .button").last().click();
  await look("connections-dialog", "dialog [name=token]");
});
