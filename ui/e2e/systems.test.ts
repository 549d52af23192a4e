import axe from "axe-core";
import { chmodSync, existsSync } from "node:fs";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startDovecot } from "./dovecot";
import { findings } from "./findings";
import { serve, type Loopback } from "./loopback";
import { call } from "./model";
import { startPostgres } from "./postgres";
import { password, Server } from "./server";
import { fill, recordAnswers, shopTables } from "./shop";
import { anna, ben, button, say, useWorld } from "./world";

const world = useWorld({ prepare: (server) => server.init() });

let database: Loopback;
/** A second werk, which is a real OpenAPI service and a real MCP server. */
let other: Server;
let token: string;
beforeAll(async () => {
  database = await startPostgres(shopTables);
  other = new Server(world.model.url);
  other.addUser(anna, "--role", "admin");
  await other.start();
  const { request } = await world.page(undefined, { baseURL: other.url });
  await request.post("/api/v1/session", { data: { email: anna, password } });
  const made = await request.post("/api/v1/tokens", { data: { name: "test" } });
  token = /werk_[\w-]+/.exec(await made.text())![0];
});
afterAll(async () => {
  database?.close();
  await other?.close();
});

async function begin(kind: string, fields: Record<string, string>): Promise<Page> {
  const page = await world.page(anna);
  await page.goto("/systems/new");
  await page.getByRole("radio", { name: new RegExp(`^${kind}`) }).check();
  await tryWith(page, fields);
  return page;
}

async function tryWith(page: Page, fields: Record<string, string>): Promise<void> {
  await fill(page, fields);
  await button(page, "Test the connection").click();
}

const review = (page: Page) => page.getByRole("dialog", { name: "Review the change" });

async function save(page: Page, opener = "Review the change"): Promise<void> {
  await button(page, opener).click();
  await button(review(page), "Save the change").click();
  await review(page).waitFor({ state: "detached" });
}

/** Saves the system with a new agent, has that call a tool, and returns the result. */
async function resultOf(page: Page, agent: string, tool: string, input: object): Promise<string> {
  await fill(page, { "New agent": agent });
  await save(page);
  world.model.on(`Try ${agent}`, [call(tool, input)], ["Tried."]);
  await say(page, `Try ${agent}`);
  await page.getByText("Tried.").waitFor();
  return world.model.seen.at(-1)!.results;
}

test("a name with spaces and capitals is spelt as a file needs it", async () => {
  const page = await world.page(anna);
  await page.goto("/systems/new");
  const name = page.getByLabel("Name", { exact: true });
  await name.pressSequentially("Shop");
  await name.press("Home");
  await name.pressSequentially("Bike ");
  expect(await name.inputValue()).toBe("bike_shop");
});

test("an OpenAPI service, from the address of its description", async () => {
  const page = await begin("API", { Name: "office", "Address of the OpenAPI description": other.url + "/" });
  await page.getByText("This is not an OpenAPI description.").waitFor();
  const answers = recordAnswers(page);
  const description = other.url + "/api/v1/openapi.json";
  await tryWith(page, { "Address of the OpenAPI description": description, "Key, token or password": token });
  await button(page, "Choose none").click();
  await button(page, "Review the change").click();
  await page.getByText("Choose at least one tool.").waitFor();
  await page.getByRole("searchbox", { name: "Search the tools" }).fill("List the users");
  await button(page, "Choose all that read").click();
  const tool = await page.locator(".pick .mono").innerText();
  expect(await resultOf(page, "directory", tool, {})).toContain(anna);
  expect(await answers()).not.toContain(token);
});

test("a description as a file gets the key only once its address is confirmed", async () => {
  const keys: unknown[] = [];
  const api = await serve((request, response) => {
    keys.push(request.headers.authorization);
    response.setHeader("Content-Type", "application/json").end("[]");
  });
  onTestFinished(api.close);
  const paths = { "/parts": { get: { operationId: "listParts", responses: {} } } };
  const description = { openapi: "3.0.0", info: { title: "Parts", version: "1" }, servers: [{ url: api.url }], paths };
  const file = { name: "parts.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(description)) };
  const page = await world.page(anna);
  await page.goto("/systems/new");
  await page.getByRole("radio", { name: /^API/ }).check();
  await page.locator("input[type=file]").setInputFiles(file);
  await page.getByText("parts.json").waitFor();
  await tryWith(page, { Name: "parts", "Key, token or password": "key-for-the-parts" });
  await button(page, "Use this address").click();
  expect(keys).toEqual([]);
  await tryWith(page, {});
  await save(page);
  expect(keys).toContain("Bearer key-for-the-parts");
  expect(JSON.parse(world.server.read("specs/parts.json"))).toEqual(description);
});

test("a database without the encryption that is asked for says so", async () => {
  const page = await begin("Database", { Name: "plain", Address: database.url.replace("disable", "require") });
  await page.getByText("The server offers no encryption at this address.").waitFor();
});

test("an MCP server over HTTP", async () => {
  const fields = { Name: "desk", Address: other.url + "/api/v1/mcp/office", "Key, token or password": "wrong" };
  const page = await begin("MCP server", fields);
  await page.getByText("The system refused the login.").waitFor();
  await tryWith(page, { "Key, token or password": token });
  expect(await page.getByRole("checkbox", { name: /^find_open_invoices/ }).isChecked()).toBe(true);
  expect(await resultOf(page, "clerk", "desk_find_open_invoices", { customer: "Schulz" })).toContain("R-2026-0151");
  expect(world.server.read("werk.yaml")).not.toContain(token);
});

test("a mailbox, whose password cannot be replaced by a wrong one", async () => {
  const login = { user: "office@example.com", password: "mailbox-password" };
  const mailbox = await startDovecot(login, "From: meyer@example.com\nSubject: Late delivery\n\nWhere is it?\n");
  onTestFinished(() => mailbox.close());
  const page = await begin("Mailbox", {
    Name: "post",
    "Incoming server": mailbox.url,
    User: login.user,
    Password: login.password,
  });
  expect(await page.getByRole("checkbox", { name: /move_mail/ }).isChecked()).toBe(false);
  expect(await resultOf(page, "postman", "find_mail", {})).toContain("Late delivery");

  await page.goto("/systems/integrations/post");
  await button(page, "Replace").click();
  await fill(page, { "Key or password": "another-password" });
  await button(page, "Review the change").click();
  await page.getByText("The system refused the login.").waitFor();
  expect(world.server.read(".env")).toContain(login.password);
});

test("a system gets an agent, loses a tool, and is removed with its password", async () => {
  const page = await begin("Database", { Name: "stock", Address: database.url, Password: "stock-password" });
  await button(page, "Back").click();
  expect(await page.getByLabel("Address", { exact: true }).inputValue()).toBe(database.url);
  await tryWith(page, {});
  await save(page);
  await page.getByRole("link", { name: /stock.*No agent has it/ }).click();

  await button(page, "Test the connection").click();
  await page.getByText("stock answers.").waitFor();
  await page.getByRole("checkbox", { name: /assistant/ }).check();
  await save(page, "Review the change of agents");
  expect(world.server.read("agents/assistant.yaml")).toContain("[stock]");
  await page.getByRole("checkbox", { name: /find_orders/ }).uncheck();
  await save(page, "Review the change of tools");
  expect(world.server.read("integrations/stock.yaml")).not.toContain("find_orders");

  await page.getByRole("link", { name: "Edit and test its tools" }).click();
  await page.getByRole("option", { name: "find_customers" }).waitFor({ state: "attached" });
  await page.goBack();
  await button(page, "Remove the system").click();
  await button(page.getByRole("dialog"), "Remove the system").click();
  await page.waitForURL("**/systems");
  expect(world.server.read(".env") + world.server.read("agents/assistant.yaml")).not.toContain("stock");
});

test("a read-only folder gives the change to commit, without the password", async () => {
  chmodSync(world.server.path("."), 0o555);
  chmodSync(world.server.path(".env"), 0o400);
  onTestFinished(() => {
    chmodSync(world.server.path("."), 0o755);
    chmodSync(world.server.path(".env"), 0o600);
  });
  const page = await begin("Database", { Name: "frozen", Address: database.url, Password: "frozen-password" });
  await button(page, "Review the change").click();
  await page.getByText("Set these variables where the server runs: SYSTEM_FROZEN_PASSWORD").waitFor();
  const patch = decodeURIComponent(
    (await page.getByRole("link", { name: "Download the patch" }).getAttribute("href"))!,
  );
  expect(patch).toContain("+++ b/integrations/frozen.yaml");
  expect(patch).not.toContain("frozen-password");
  expect(existsSync(world.server.path("integrations/frozen.yaml"))).toBe(false);
});

test("with two nodes, the page gives the change to commit", async () => {
  const journal = await startPostgres("SELECT 1");
  const [first, second] = [new Server(world.model.url), new Server(world.model.url)];
  onTestFinished(() => Promise.all([first.close(), second.close()]).then(journal.close));
  for (const node of [first, second]) {
    node.init();
    node.write(".env", `WERK_DATABASE=${journal.url}\n`);
  }
  first.addUser(anna, "--role", "admin");
  await second.start();
  await first.start();
  const page = await world.page(undefined, { baseURL: first.url });
  await page.request.post("/api/v1/session", { data: { email: anna, password } });
  await page.goto("/systems/new");
  await tryWith(page, { Name: "shared", Address: database.url, Password: "shared-password" });
  await button(page, "Review the change").click();
  await page.getByText("werk runs on several nodes").waitFor();
  expect(existsSync(first.path("integrations/shared.yaml"))).toBe(false);
  expect(first.read(".env")).not.toContain("shared-password");
});

test("on a phone in German, a failure says its cause and each step is accessible", async () => {
  const closed = await serve(() => {});
  closed.close();
  const page = await world.page(anna, { locale: "de-DE", colorScheme: "dark", viewport: { width: 360, height: 740 } });
  await page.addInitScript(axe.source);
  const shows = async (text: string) => {
    await page.getByText(text).first().waitFor();
    expect(await findings(page)).toEqual([]);
  };
  const tryGerman = async (fields: Record<string, string>) => {
    await fill(page, fields);
    await button(page, "Verbindung testen").click();
  };
  await page.goto("/systems/new");
  await tryGerman({ Name: "lager", Adresse: `postgres://${new URL(closed.url).host}/shop`, Benutzer: "niemand" });
  await shows("Unter dieser Adresse nimmt nichts Verbindungen an.");
  await tryGerman({ Adresse: database.url });
  await shows("Das System hat die Anmeldung abgelehnt.");
  await tryGerman({ Benutzer: "shop", Passwort: "lager-passwort" });
  await shows("lager antwortet.");
  await button(page, "Änderung prüfen").click();
  await button(page, "Änderung speichern").click();
  await shows("Schlüssel und Passwörter");
  await page.getByRole("link", { name: /^lager/ }).click();
  await shows("Freie Abfrage");
});

test("a member has no page for systems", async () => {
  const page = await world.page(ben);
  await page.goto("/systems");
  await page.getByText("There is no page at this address.").waitFor();
  expect(await page.getByRole("link", { name: "Systems" }).count()).toBe(0);
});
