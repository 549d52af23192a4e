// Times routes and pages for one company, and for another that has ten times as much of everything.
// It ends with the list of routes that it has no step for.
import { readdirSync, readFileSync } from "node:fs";
import { afterAll, describe, test } from "vitest";
import { fillCompany, logIn, unit, writeCompany, type Answer, type Client, type Company } from "./company";
import { serve } from "./loopback";
import { password } from "./server";
import { anna, ben, pageMeter, useWorld, type World } from "./world";

/** A route as OpenAPI names it, with any note after it, and a function that prepares one call of it. */
type Step = [name: string, prepare: (i: number) => (() => Promise<unknown>) | Promise<() => Promise<unknown>>];

function form(name: string) {
  const data = new FormData();
  data.append("file", new Blob(["Payment is due in 14 days. ".repeat(4000)]), name);
  return data;
}

async function steps(world: World, company: Company): Promise<Step[]> {
  const { admin, chat, settle, payments, long, cited, workflow, result, earlier } = company;
  const pattern = (name: string) => name.replace(" /", " ").split(", ")[0]!;
  /** The same call each time, with the values for the name's {placeholders}. */
  const plain = (name: string, values: string[] = [], body?: object): Step => [
    name,
    () => () =>
      admin(
        values.reduce((route, value) => route.replace(/\{\w+\}/, value), pattern(name)),
        body,
      ),
  ];
  /** A call that needs something new each time: `make` returns the value for its placeholder, and its body. */
  const fresh = (name: string, make: (i: number) => Promise<[string, object?, Client?]> | [string, object?]): Step => [
    name,
    async (i) => {
      const [value, body, as = admin] = await make(i);
      return () => as(pattern(name).replace(/\{\w+\}/, value), body);
    },
  ];
  const request = async () => (await chat("Pay it")).pending[0]!.id;
  const approvals = ({ pending }: Answer) => ({
    decisions: pending.map(({ id }) => ({ request: id, decision: "approve" })),
  });
  const edit = async (more: object) => ({ version: (await admin("GET agents/wide")).version, ...more });
  const agui = (threadId: string, i: number) => ({
    threadId,
    runId: "r",
    messages: [{ id: `${i}`, role: "user", content: "Tell me" }],
  });
  const [open, file] = [await request(), await admin("POST uploads", form("terms.txt"))];
  const { policy } = await admin<{ policy: object }>("GET policies/run-code");
  const lists = "session users teams tokens?all=true threads requests runs spend agents project workflows knowledge";
  const more = "evals/suites evals/jobs evals/results policies/run-code openapi.json /healthz /readyz /metrics /app.js";
  const further =
    "inbox requests?decided=true runs?sort=cost runs/totals memory connections systems secrets triggers alerts";
  return [
    ...further.split(" ").map((path) => plain(`GET /${path}`)),
    plain("GET /workbench/{name}", ["wide"]),
    plain("POST /threads/{id}/fork, long", [long.thread], { before: long.run }),
    fresh("PATCH /threads/{id}", (i) => [long.thread, { title: `Title ${i}` }]),
    fresh("POST /agents", (i) => ["", { name: `copy${i}`, copy_of: "wide" }]),
    fresh("DELETE /agents/{name}", (i) => [`copy${i}`]),
    ...`${lists} ${more} export?format=csv export?format=jsonl`.split(" ").map((path) => plain(`GET /${path}`)),
    ...["nothing", "invoice", "warranty7+mahnung"].map((words) => plain(`GET /threads?search=${words}`)),
    plain("GET /threads?agent=sales"),
    plain("GET /runs?agent=desk1&status=failed"),
    ...["", "/log", "/events"].map((part) => plain(`GET /threads/{id}${part}, long`, [long.thread])),
    plain("GET /threads/{id}/sources/{n}", [cited.thread, "1"]),
    ...["", "/timeline"].flatMap((part) => [
      plain(`GET /runs/{id}${part}, the long thread's last`, [long.run]),
      plain(`GET /runs/{id}${part}, a workflow`, [workflow.run]),
    ]),
    plain("GET /requests/{id}", [open]),
    plain("POST /requests/{id}/preview", [open], { input: { n: 2 } }),
    plain("GET /files/{id}", [file.id]),
    plain("GET /agents/{name}, with all tools", ["wide"]),
    plain("GET /workflows/{name}/runs", ["payments"]),
    ...["", "/search?query=invoice+warranty", "/file?path=1.md"].map((part) =>
      plain(`GET /knowledge/{source}${part}`, ["handbook"]),
    ),
    plain("GET /evals/results/{id}", [result]),
    plain("GET /evals/compare?before={a}&after={b}", [earlier, result]),
    plain("POST /mcp/{agent}, tools/list", ["wide"], { jsonrpc: "2.0", id: 1, method: "tools/list" }),
    plain("POST /uploads", [], form("terms.txt")),
    plain("POST /tokens", [], { name: "Another" }),
    plain("POST /session", [], { email: ben, password }),
    plain("PUT /session/password", [], { current: password, password }),
    plain("PATCH /users/{id}", [ben], { name: "Ben" }),
    plain("POST /users/{id}/link", [ben]),
    fresh("POST /session/link", async () => [
      "",
      { token: (await admin(`POST users/${ben}/link`)).link.split("#")[1] },
    ]),
    fresh("DELETE /session", async () => ["", undefined, await logIn(world.server, ben)]),
    fresh("POST /users", (i) => ["", { email: `new${i}@example.com` }]),
    fresh("DELETE /users/{id}?purge=true", (i) => [`new${i}@example.com`]),
    fresh("DELETE /tokens/{id}", async () => [(await admin("POST tokens", { name: "Brief" })).id]),
    fresh("DELETE /threads/{id}", async () => [(await chat("Tell me")).thread]),
    fresh("POST /runs/{id}/cancel", async () => [(await chat("Pay it")).run]),
    fresh("POST /requests/{id}/decision", async () => [await request(), { decision: "deny" }]),
    ["POST /runs, to its end", () => () => chat("Tell me")],
    ["POST /runs, to its end, in the long thread", () => () => chat("Tell me", { thread: long.thread })],
    fresh("POST /agui/{agent}", (i) => ["desk0", agui(`own${i}`, i)]),
    fresh("POST /agui/{agent}, in the long thread", (i) => ["desk0", agui(long.thread, i)]),
    ["POST /workflows/{name}/runs, until all items wait", () => payments],
    [
      "POST /decisions, for all items, to the run's end",
      async () => {
        const run = await payments();
        return () => settle(admin("POST decisions", approvals(run)).then(() => run));
      },
    ],
    fresh("POST /evals/cases", async (i) => ["", { run: (await chat(`Tell me ${i}`)).run, suite: "added" }]),
    fresh("POST /evals/jobs/{id}/cancel", async () => [(await admin("POST evals/jobs", { suite: "desk" })).id]),
    [
      "POST /evals/jobs, and its cancel",
      () => async () => admin(`POST evals/jobs/${(await admin("POST evals/jobs", { suite: "desk" })).id}/cancel`),
    ],
    plain("POST /knowledge/{source}/index", ["handbook"]),
    fresh("POST /knowledge/{source}/documents", (i) => ["handbook", form(`new${i}.txt`)]),
    fresh("DELETE /knowledge/handbook/documents?path={path}", (i) => [`new${i}.txt`]),
    fresh("POST /knowledge", (i) => ["", { name: `source${i}` }]),
    fresh("PATCH /agents/{name}, a preview", async () => [
      "wide",
      await edit({ preview: true, tools: { todos: true } }),
    ]),
    fresh("PATCH /agents/{name}", async (i) => ["wide", await edit({ description: `Version ${i}` })]),
    fresh("PUT /policies/run-code", (i) => ["", { ...policy, processes: 50 + i }]),
  ];
}

/** Each page's name, its path, and a selector for what comes last. */
const pages = ({ long, workflow, result, earlier }: Company) => [
  ["New chat", "/", ".composer"],
  ["Chat, long", `/chat/${long.thread}`, ".turn-foot"],
  ["Chat, a workflow that waits", `/chat/${workflow.thread}`, ".batch"],
  ["Inbox", "/inbox", ".run-group"],
  ["Request", `/inbox/${workflow.pending[0]!.id}`, ".evidence"],
  ["Agents", "/agents", ".tile"],
  ["Agent", "/agents/wide", "textarea"],
  ["Tools tab", "/agents/wide/tools", ".call"],
  ["Workbench", "/workbench/wide", "textarea"],
  ["Workflows", "/workflows", ".tile"],
  ["Workflow", `/workflows/payments?run=${workflow.run}`, ".step .chips"],
  ["Knowledge", "/knowledge", "td"],
  ["Runs", "/runs", "td"],
  ["Run", `/runs/${workflow.run}`, ".timeline"],
  ["Evals", "/evals", "td a"],
  ["Eval result", `/evals/${result}`, ".call"],
  ["Eval comparison", `/evals/compare?before=${earlier}&after=${result}`, "table"],
  ["Account", "/settings", "select"],
  ["Tokens", "/settings/tokens", "td"],
  ["Users", "/settings/users", "td"],
  ["Run code", "/settings/run-code", ".toggle"],
  ["Login", "/login", "form"],
];

const rows = new Map<string, number[]>();
let untimed: string[] = [];
const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;
const only = new RegExp(process.env.ONLY ?? "");

/** Notes the median of each figure that `measure` returns. */
async function note(name: string, repeats: number, measure: (i: number) => Promise<number[]>) {
  if (!only.test(name)) return;
  const samples: number[][] = [];
  for (let i = 0; i < repeats; i++) samples.push(await measure(i));
  rows.set(name, [
    ...(rows.get(name) ?? []),
    ...samples[0]!.map((_, at) => median(samples.map((sample) => sample[at]!))),
  ]);
}

const service = await serve((_, response) =>
  response.setHeader("Content-Type", "application/json").end('{"rows":[{"n":1}]}'),
);
afterAll(() => {
  service.close();
  const cells = (figures: number[]) =>
    figures.slice(0, 3).map((small, i) => `${small.toFixed(1)} → ${figures[i + 3]?.toFixed(1)}`);
  console.log(
    `At scale 1: ${JSON.stringify(unit)}. For a route, CPU and memory are the server's; for a page, the browser's main thread and heap.`,
    "\n\n| Scale 1 → 10 | Wall, ms | CPU, ms | Memory, MiB |\n|---|--:|--:|--:|\n" +
      [...rows].map(([name, figures]) => `| ${[name.replace("//", "/"), ...cells(figures)].join(" | ")} |`).join("\n"),
    `\n\nNot timed: ${untimed.join(", ")}`,
  );
});

describe.each([1, 10])("at scale %i", (scale) => {
  const world = useWorld({ prepare: (server) => writeCompany(server, scale, service.url) });
  const proc = (file: string) => readFileSync(`/proc/${world.server.pid}/${file}`, "utf8");
  const cpu = () =>
    readdirSync(`/proc/${world.server.pid}/task`).reduce(
      (ms, id) => ms + parseInt(proc(`task/${id}/schedstat`)) / 1e6,
      0,
    );
  const memory = () => parseInt(proc("status").split("RssAnon:")[1]!) / 1024;

  test("pages and routes", { timeout: 1_800_000 }, async () => {
    const company = await fillCompany(world, scale);
    for (const [name, path, ready] of pages(company)) {
      await note(`Page: ${name}`, 1, async () => {
        const page = await world.page(name === "Login" ? undefined : anna); // with an empty cache
        const meter = await pageMeter(page);
        await page.goto(path!, { waitUntil: "commit" });
        const wall = await page.evaluate(async (selector) => {
          while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
          await new Promise(requestAnimationFrame);
          return performance.now();
        }, ready!);
        const { cpu, heap } = await meter();
        await page.context().close();
        return [wall, cpu, heap];
      });
    }
    const all = await steps(world, company);
    for (const [name, prepare] of all) {
      await note(name, /export|items/.test(name) ? 3 : 7, async (i) => {
        const run = await prepare(i);
        const [before, began] = [cpu(), performance.now()];
        await run();
        return [performance.now() - began, cpu() - before, memory()];
      });
    }
    const { paths } = (await (await fetch(`${world.server.url}/api/v1/openapi.json`)).json()) as {
      paths: Record<string, object>;
    };
    const timed = all.map(([name]) => name.replace("handbook", "{source}").split(/[?,]/)[0]);
    const described = Object.entries(paths).flatMap(([path, item]) =>
      Object.keys(item).map((verb) => `${verb.toUpperCase()} ${path}`),
    );
    untimed = described.filter((route) => !timed.includes(route));
  });
});
