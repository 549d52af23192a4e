import { json } from "node:stream/consumers";
import type { BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll } from "vitest";
import { logIn, type Answer, type Client } from "./company";
import { serve, type Loopback } from "./loopback";
import { call, type Call } from "./model";
import type { Server } from "./server";
import { anna, ben, useWorld } from "./world";

export const cleo = "cleo@example.com"; // in accounting with Ben, though her team is spelt with a capital
export const dana = "dana@example.com"; // the only director

const text = { type: "string" };
const number = { type: "number" };

function writeProject(server: Server, bank: string): void {
  const write = (file: string, content: object) => server.write(file, JSON.stringify(content, null, 2)); // JSON is YAML
  const tool = (properties: object, more: object) => ({
    description: "Books it at the bank.",
    method: "POST",
    path: "/book",
    input_schema: { type: "object", properties },
    body: "{{ input }}",
    approval: "accounting",
    ...more,
  });
  const lines = { type: "array", items: { type: "object", properties: { item: text, price: number } } };
  const stillOpen = { id: "open", tool: "bank.find_open", input: { invoice: "{{ input.invoice }}" }, expect: "one" };
  const tools = {
    find_open: {
      description: "Finds an open invoice.",
      effect: "read",
      internal: true,
      path: "/open/{invoice}",
      input_schema: { type: "object", properties: { invoice: text } },
    },
    refund: tool(
      { invoice: text, customer: text, amount: number, currency: text, due: { type: "string", format: "date" } },
      {
        approval: [{ if: "{{ input.amount > 10000 }}", by: "directors" }, { by: "accounting" }],
        lookup: [{ ...stillOpen, else: "It is paid already." }],
      },
    ),
    book_invoice: tool(
      { document: text, invoice: text, iban: text, total: number, cost_center: text, lines },
      { show: ["{{ input.document }}"], access: { users: [anna] }, summary: "Book invoice {{ input.invoice }}" },
    ),
    order_lunch: tool({ dish: text }, { approval: "hasty" }),
  };
  write("integrations/bank.yaml", { type: "http", base_url: bank, tools });
  const offer = {
    description: "Mails an offer.",
    approval: "accounting",
    format: "markdown",
    to: "kunde@example.com",
    subject: "Offer",
  };
  write("integrations/post.yaml", {
    type: "smtp",
    url: "${SMTP_URL:-smtp://127.0.0.1:1025}",
    from: "office@example.com",
    tools: {
      send_offer: { ...offer, input_schema: { type: "object", properties: { text } }, body: "{{ input.text }}" },
    },
  });
  server.write(
    "agents/clerk.yaml",
    "description: Pays\nmodel: claude-sonnet-5-6\ntools: {integrations: [bank, post], files: true, ask_user: true}\n",
  );
  write("workflows/refunds.yaml", {
    description: "Refunds several invoices.",
    input_schema: { type: "object", properties: { items: { type: "array", items: { type: "object" } } } },
    steps: [{ id: "paid", for_each: "{{ input.items }}", tool: "bank.refund", input: "{{ item }}" }],
    output: { paid: "{{ steps.paid }}" },
  });
  const pools = "pools:\n  directors: {teams: [directors]}\n  hasty: {teams: [accounting], timeout: 1s}\n";
  server.write("werk.yaml", server.read("werk.yaml").replace("pools:\n", pools));
  server.addUser(cleo, "--name", "Cleo Marsh", "--teams", "Accounting");
  server.addUser(dana, "--name", "Dana Weiss", "--teams", "directors");
}

export const item = (invoice: string, amount: number) => ({
  invoice,
  customer: `Kunde ${invoice.at(-1)}`,
  amount,
  currency: "EUR",
});
export const refund = (invoice: string, amount: number) => call("refund", item(invoice, amount));

/** A world with a bank, whose payments two people in accounting approve. */
export function useBank() {
  const bank = {
    booked: [] as { invoice: string; amount: number; due?: string }[],
    /** Invoices that are no longer open, and those that the bank rejects or leaves without an answer. */
    paid: new Set<string>(),
    rejected: new Set<string>(),
    dropped: new Set<string>(),
  };
  let service: Loopback;
  beforeAll(async () => {
    service = await serve((request, response) => {
      const answer = (status: number, body: object) =>
        response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
      const invoice = request.url!.split("/").at(-1)!;
      if (request.method === "GET") return void answer(200, bank.paid.has(invoice) ? [] : [{ invoice }]);
      void json(request).then((sent) => {
        const booking = sent as (typeof bank.booked)[number];
        if (bank.dropped.has(booking.invoice)) return void response.destroy();
        if (bank.rejected.has(booking.invoice)) return void answer(422, { error: "The account is closed" });
        bank.booked.push(booking);
        answer(200, { booked: true });
      });
    });
  });
  afterAll(() => service.close());
  const world = useWorld({ prepare: (server) => writeProject(server, service.url) });

  const clients = new Map<string, Promise<Client>>();
  const as = (user: string) => clients.get(user) ?? clients.set(user, logIn(world.server, user)).get(user)!;
  const start = async (route: string, body: object, user: string) => {
    const client = await as(user);
    return client(`GET runs/${(await client(route, body)).run}?wait=60`);
  };
  return Object.assign(bank, {
    world,
    as,
    /** Has the clerk make these calls in one reply, and returns the run once it waits. */
    ask(message: string, calls: Call[], user = anna, more: object = {}): Promise<Answer> {
      world.model.on(message, calls);
      return start("POST runs", { agent: "clerk", message, ...more }, user);
    },
    runRefunds: (items: object[]) => start("POST workflows/refunds/runs", { input: { items } }, anna),
    decide: async (user: string, id: string, decision: string) =>
      (await as(user))(`POST requests/${id}/decision`, { decision }),
    async inbox(user = ben, options?: BrowserContextOptions, path = "/inbox"): Promise<Page> {
      const page = await world.page(user, options);
      await page.goto(path);
      await page.locator(".run-group, .desk .empty").first().waitFor();
      return page;
    },
    /** Stops every run, so that the next test finds the inbox empty. */
    async clear(): Promise<void> {
      for (const user of clients.keys()) {
        const client = await as(user);
        const open = await client<{ root: string; owner: string }[]>("GET requests?asked=true&limit=500");
        for (const root of new Set(open.map((request) => request.root))) {
          await client(`POST runs/${root}/cancel`, {});
          await client(`GET runs/${root}?wait=60`);
        }
      }
    },
  });
}

export const row = (page: Page, text: string) => page.locator("tr[data-id]", { hasText: text });

export const phone = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };

/** Uploads an invoice as a PDF, and has the clerk ask to book it with one digit of the IBAN changed. */
export async function askToBookInvoice(bank: ReturnType<typeof useBank>): Promise<Answer> {
  const page = await bank.world.page();
  await page.setContent(`<h1>Rechnung RE-2027-0815</h1><p>Holzbau Lindner GmbH, 4. Januar 2027</p>
    <table width="100%"><tr><td>Dachlatten<td>1.000,00 €<tr><td>Montage<td>190,50 €<tr><td>Gesamt<td>1.190,50 €</table>
    <p>IBAN DE89 3704 0044 0532 0130 00</p>`);
  const form = new FormData();
  form.append("file", new Blob([new Uint8Array(await page.pdf())]), "rechnung.pdf");
  const { id } = await (await bank.as(anna))("POST uploads", form);
  const booking = call("book_invoice", {
    document: "rechnung.pdf",
    invoice: "RE-2027-0815",
    iban: "DE89370400440532013009",
    total: 1190.5,
    cost_center: "Werkstatt",
    lines: [
      { item: "Dachlatten", price: 1000 },
      { item: "Montage", price: 190.5 },
    ],
  });
  return bank.ask("Book this to Werkstatt", [booking], anna, { attachments: [id] });
}
