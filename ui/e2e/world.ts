import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser, type BrowserContext, type BrowserContextOptions, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { startModel } from "./model";
import { password, Server } from "./server";

export const anna = "anna@example.com"; // an admin
export const ben = "ben@example.com"; // a member, in accounting

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!found) throw new Error("Install Chromium, or set CHROMIUM to its path.");
  return found;
}

interface Options {
  /** Changes the project before werk starts. */
  prepare?: (server: Server) => void;
  accounts?: boolean;
}

/** Gives a test file its own werk, scripted model and browser. A page error or a CSP violation fails the test. */
export function useWorld({ prepare, accounts = true }: Options = {}) {
  const logins = new Map<string, Awaited<ReturnType<BrowserContext["storageState"]>>>();
  const faults: string[] = [];
  const world = {
    model: undefined as unknown as Awaited<ReturnType<typeof startModel>>,
    server: undefined as unknown as Server,
    browser: undefined as unknown as Browser,

    /** A blank page in a browser of its own, logged in if a user is given. */
    async page(user?: string, options: BrowserContextOptions = {}): Promise<Page> {
      const defaults = {
        baseURL: world.server.url,
        locale: "en-GB",
        timezoneId: "Europe/Berlin",
        viewport: { width: 1280, height: 800 },
      };
      const context = await world.browser.newContext({ ...defaults, storageState: logins.get(user ?? ""), ...options });
      context.setDefaultTimeout(Number(process.env.WERK_TEST_WAIT ?? 60_000));
      context.on("weberror", (error) => faults.push(String(error.error())));
      context.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
      if (user && !logins.has(user)) {
        expect((await context.request.post("/api/v1/session", { data: { email: user, password } })).status()).toBe(200);
        logins.set(user, await context.storageState());
      }
      return context.newPage();
    },

    /** Starts a chat through the page, as a person does. */
    async ask(page: Page, message: string, agent = "office"): Promise<void> {
      await page.goto(`/?agent=${agent}`);
      await say(page, message);
      await page.waitForURL("**/chat/*");
    },
  };

  beforeAll(async () => {
    const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    world.browser = await chromium.launch({ executablePath: findChromium(), args });
    world.model = await startModel();
    world.server = new Server(world.model.url);
    prepare?.(world.server);
    if (accounts) {
      world.server.addUser(anna, "--name", "Anna Berger", "--role", "admin");
      world.server.addUser(ben, "--name", "Ben Okafor", "--teams", "accounting");
    }
    await world.server.start();
  });
  afterEach(async () => {
    await Promise.all(world.browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await world.browser?.close();
    await world.server?.close();
    world.model?.close();
  });
  return world;
}

export type World = ReturnType<typeof useWorld>;

export async function say(page: Page, message: string): Promise<void> {
  await page.getByRole("textbox", { name: "Message" }).fill(message);
  await button(page, "Send").click();
}

export const button = (within: Pick<Page, "getByRole">, name: string) =>
  within.getByRole("button", { name, exact: true });

/** Waits until the chat's last run has this status. */
export const reached = (page: Page, status: string) =>
  page.locator(".thread > [role=status]", { hasText: status }).waitFor({ state: "attached" });

/** Has the pool "accounting" approve reminders. */
export function poolApprovesMail(server: Server): void {
  server.write(
    "integrations/mail.yaml",
    server.read("integrations/mail.yaml").replace("effect: write", "effect: write\n    approval: accounting"),
  );
}

/** Returns a function that reads the CPU time of the page's main thread, in milliseconds, and its heap, in MiB. */
export async function pageMeter(page: Page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await devtools.send("Performance.getMetrics");
    const read = (wanted: string) => metrics.find(({ name }) => name === wanted)!.value;
    return { cpu: 1000 * read("ThreadTime"), heap: read("JSHeapUsedSize") / 2 ** 20 };
  };
}
