import { call } from "./model";
import { password, type Server } from "./server";
import { anna, ben, type World } from "./world";

/** What a company has at scale 1. */
export const unit = {
  agents: 10,
  tools: 50,
  users: 30,
  threads: 1000,
  turns: 20,
  requests: 100,
  documents: 100,
  results: 10,
  cases: 20,
  items: 50,
};

export const times = <T>(n: number, make: (i: number) => T) => Array.from({ length: n }, (_, i) => make(i));

const topics =
  "invoice delivery contract meeting Angebot Mahnung Lieferung Rückfrage warranty payroll travel budget".split(" ");
const sentence = (i: number) =>
  times(30, (j) => `${topics[(i * 7 + j * j) % topics.length]}${j % 5 ? "" : i}`).join(" ");

/** Writes the files of a company at a scale. Its tools call `service`. */
export function writeCompany(server: Server, scale: number, service: string): void {
  const write = (file: string, content: object) => server.write(file, JSON.stringify(content, null, 2)); // JSON is YAML
  const input_schema = { type: "object", properties: { n: { type: "integer", description: "The record's number" } } };
  const tool = (i: number, more: object) => ({ description: sentence(i), input_schema, path: "/", ...more });
  const lookups = times(
    unit.tools * scale,
    (i) => [`find_${topics[i % 4]}_${i}`, tool(i, { effect: "read" })] as const,
  );
  write("integrations/many.yaml", { type: "http", base_url: service, tools: Object.fromEntries(lookups) });
  const tools = { look: tool(0, { effect: "read" }), pay: tool(1, { effect: "write", method: "POST" }) };
  write("integrations/shop.yaml", { type: "http", base_url: service, tools });
  const agent = (name: string, integrations: string[]) =>
    server.write(
      `agents/${name}.yaml`,
      `description: The ${name}\nmodel: claude-sonnet-5-6\nlimits: {cost_usd: 100}\ntools:\n  integrations: [${integrations.join()}]\n`,
    );
  times(unit.agents * scale, (i) => agent(`desk${i}`, ["shop"]));
  agent("wide", ["shop", "many"]);
  write("workflows/payments.yaml", {
    description: sentence(2),
    input_schema: { type: "object", properties: { items: { type: "array", items: { type: "integer" } } } },
    steps: [{ id: "paid", for_each: "{{ input.items }}", tool: "shop.pay", input: { n: "{{ item }}" } }],
  });
  write("evals/desk.yaml", {
    agent: "desk0",
    cases: times(unit.cases * scale, (i) => ({ ask: sentence(i), calls: [] })),
  });
  times(unit.documents * scale, (i) =>
    server.write(`knowledge/handbook/${i}.md`, times(9, (j) => sentence(i + j)).join("\n\n")),
  );
}

export type Answer = Record<"id" | "run" | "thread" | "status" | "result" | "link" | "version", string> & {
  pending: { id: string }[];
  waiting: number;
  counts: { waiting: number };
};

export type Client = <T = Answer>(route: string, body?: object) => Promise<T>;

/** Logs in, and returns a function that calls a route such as "GET /runs". A stream is read until it has caught up. */
export async function logIn(server: Server, email: string): Promise<Client> {
  const headers = { Cookie: "", Accept: "application/json, text/event-stream" };
  const client = async <T>(route: string, body?: object) => {
    const [method, path = ""] = route.split(" ");
    const json = body && !(body instanceof FormData);
    const response = await fetch(new URL(path, `${server.url}/api/v1/`), {
      method,
      headers: json ? { ...headers, "Content-Type": "application/json" } : headers,
      body: json ? JSON.stringify(body) : body,
    });
    headers.Cookie ||= response.headers.getSetCookie()[0]?.split(";")[0] ?? "";
    let text = "";
    for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      text += piece;
      if (piece.endsWith('{"type":"ready"}\n\n')) break;
    }
    if (!response.ok) throw new Error(`${route}: ${text}`);
    return (response.headers.get("Content-Type") === "application/json" ? JSON.parse(text) : text) as T;
  };
  await client("POST session", { email, password });
  return client;
}

async function inParallel(n: number, work: (i: number) => Promise<unknown>) {
  let next = 0;
  await Promise.all(
    times(16, async () => {
      while (next < n) await work(next++);
    }),
  );
}

/** Fills a company's database through the API, and returns what the routes and pages need. */
export async function fillCompany({ server, model }: World, scale: number) {
  model.on("Tell me", [sentence(1)]);
  model.on("Pay it", ["I will pay.", call("pay", { n: 1 })]);
  model.on("Cite it", [call("knowledge_search", { query: "reminder costs" })], ["Five euros [1]."]);
  model.on(
    "Look them up",
    times(5, (n) => call("look", { n })),
    [`**Done:** ${sentence(3)}`],
  );
  const [admin, member] = [await logIn(server, anna), await logIn(server, ben)];
  const settle = async (started: Promise<Answer>, as = admin) => as(`GET runs/${(await started).run}?wait=60`);
  const chat = (message: string, more: object = {}, as = admin) =>
    settle(as("POST runs", { agent: "desk0", message, ...more }), as);
  const payments = () =>
    settle(admin("POST workflows/payments/runs", { input: { items: times(unit.items * scale, (i) => i) } }));
  const evaluate = async () => {
    await admin("POST evals/jobs", { suite: "desk" });
    for (;;) {
      const [job] = await admin<Answer[]>("GET evals/jobs");
      if (job?.status !== "running") return job!.result;
    }
  };

  await inParallel(unit.users * scale, async (i) => {
    await admin("POST users", { email: `user${i}@example.com`, name: `User ${i}`, teams: [`team${i % (3 * scale)}`] });
    await admin("POST tokens", { name: `Token ${i}` });
  });
  await inParallel(unit.threads * scale, (i) =>
    chat(`Tell me ${sentence(i)}`, { agent: `desk${i % (unit.agents * scale)}` }, i % 2 ? admin : member),
  );
  await inParallel(unit.requests * scale, () => chat("Pay it"));
  let long = await chat("Look them up");
  for (let i = 1; i < unit.turns * scale; i++) long = await chat("Look them up", { thread: long.thread });
  const result = await evaluate();
  const saved = server.read(`.werk/evals/${result}.json`);
  const copies = times(unit.results * scale, (i) => `20260101-${100000 + i}-desk0`);
  for (const id of copies) server.write(`.werk/evals/${id}.json`, saved.replace(result, id));
  while ((await admin("GET knowledge/handbook")).counts.waiting > 0);
  const [cited, workflow] = [await chat("Cite it", { agent: "research" }), await payments()];
  return { admin, settle, chat, payments, long, cited, workflow, result, earlier: copies[0]! };
}

export type Company = Awaited<ReturnType<typeof fillCompany>>;
