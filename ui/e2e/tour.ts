import type { Page } from "playwright-core";
import { call } from "./model";
import { anna, ben, type World } from "./world";

export interface Scene {
  name: string;
  path: string;
  /** A selector that shows that the page has loaded. */
  ready: string;
  /** Selectors to click, in order. */
  clicks?: string[];
}

const todos = (...states: string[]) =>
  call("update_todos", {
    todos: ["Find the payment terms", "Update the deal", "Write the summary"].map((title, i) => ({
      title,
      status: states[i],
      ...(states[i] === "done" && { findings: "14 days; the first reminder is free." }),
    })),
  });

function script({ model }: World) {
  const invoices = (customer: string) => call("find_open_invoices", { customer });
  model.on(
    "Does Schulz have open invoices? If so, send a reminder.",
    [invoices("Schulz")],
    [
      "Schulz & Söhne has one open invoice, **R-2026-0151** for 4,890.90 EUR. I have prepared the reminder.",
      call("send_reminder", { number: "R-2026-0151" }),
    ],
  );
  model.on(
    "What does Meyer owe us?",
    [invoices("Meyer"), call("send_reminder", { number: "142" })],
    [
      "Meyer Bau GmbH has **two open invoices**:\n\n| Invoice | Due | Amount |\n|---|---|--:|\n| R-2026-0142 | 1 June | 1,250.00 EUR |\n| R-2026-0163 | 26 June | 389.50 EUR |\n\n",
      "Next you could:\n\n1. send a reminder for each\n2. run `reminders` for all at once",
    ],
  );
  model.on("Is the deal with Meyer won?", [
    call("ask_user", {
      question: "Which Meyer do you mean?",
      choices: ["Meyer Bau GmbH, Hamburg", "Meyer Dental, Köln"],
      allow_other: true,
    }),
  ]);
  model.on("Plan a visit to Northfield", [
    call("ask_user", {
      question: "When should the visit take place?",
      fields: [
        { name: "day", label: "Day", type: "date" },
        { name: "guests", label: "Guests", type: "integer", optional: true },
        { name: "lunch", label: "With lunch", type: "boolean" },
      ],
    }),
  ]);
  model.on(
    "Northfield and Schulz have signed",
    [3, 5].map((customer_id) => call("update_deal_status", { customer_id, status: "won" })),
  );
  model.on(
    "Set the deal with Meyer Dental to won",
    [call("find_customers", { name: "Meyer Dental" })],
    [call("update_deal_status", { customer_id: 2, status: "won" })],
  );
  model.on(
    "What does a reminder cost?",
    [call("knowledge_search", { query: "reminder costs" })],
    [call("run_code", { language: "shell", code: "cp /in/amounts.png /out/chart.png\necho 'Drew 3 bars'" })],
    ["The first reminder is free, and each further one costs **5 EUR** [1]."],
  );
  model.on(
    "Review what is owed, and close the Meyer Dental deal",
    [todos("done", "in_progress", "pending")],
    [call("delegate", { agent: "sales", task: "Set the deal with Meyer Dental to won" })],
  );
}

/** A picture to attach, drawn by the browser. */
export async function picture(page: Page): Promise<Buffer> {
  const bars = [60, 130, 30].map(
    (height, i) => `<rect x="${40 + 100 * i}" y="${150 - height}" width="70" height="${height}" fill="teal"/>`,
  );
  await page.setContent(`<svg width="350" height="170">${bars.join("")}</svg>`);
  return page.locator("svg").screenshot();
}

/** Fills a world with chats, requests and results, and returns every page and dialog worth looking at. */
export async function tour(world: World): Promise<Scene[]> {
  script(world);
  const [page, colleague] = [await world.page(anna), await world.page(ben)];
  type Answer = { id: string; run: string; thread: string; result?: string };
  const post = async (path: string, data: object, as = page) =>
    (await as.request.post(`/api/v1${path}`, { data, failOnStatusCode: true })).json() as Promise<Answer>;
  const get = async <T>(path: string, as = page) =>
    (await as.request.get(`/api/v1${path}`, { failOnStatusCode: true })).json() as Promise<T>;
  const settle = async (started: Promise<Answer>, as = page) => get<Answer>(`/runs/${(await started).run}?wait=60`, as);
  const chat = (message: string, more: object = {}, as = page) =>
    settle(post("/runs", { agent: "office", message, ...more }, as), as);
  const evaluate = async () => {
    const { id } = await post("/evals/jobs", { suite: "invoices" });
    for (;;) {
      const job = (await get<(Answer & { status: string })[]>("/evals/jobs")).find((j) => j.id === id);
      if (job?.status !== "running") return job?.result ?? "";
    }
  };

  const file = { name: "amounts.png", mimeType: "image/png", buffer: await picture(page) };
  const attachment = (await (await page.request.post("/api/v1/uploads", { multipart: { file } })).json()) as Answer;
  const others = await chat("What does Meyer owe us?", {}, colleague);
  const form = await chat("Plan a visit to Northfield");
  const question = await chat("Is the deal with Meyer won?");
  const batch = await chat("Northfield and Schulz have signed");
  const nested = await chat("Review what is owed, and close the Meyer Dental deal", { agent: "research" });
  const cited = await chat("What does a reminder cost?", { agent: "research", attachments: [attachment.id] });
  const answered = await chat("What does Meyer owe us?");
  const dry = await chat("Does Schulz have open invoices? If so, send a reminder.", { dry_run: true });
  const workflow = await settle(post("/workflows/reminders/runs", { input: { customer: "Meyer" } }));
  const approval = await chat("Does Schulz have open invoices? If so, send a reminder.");
  const [request] = await get<Answer[]>(`/requests?thread=${approval.thread}`);
  const before = await evaluate();
  world.model.on("What does Schulz owe us?", [call("find_open_invoices", { customer: "Schulz" })]);
  const after = await evaluate();
  await post("/tokens", { name: "Nightly export" });

  const thread = ({ thread }: Answer) => `/chat/${thread}`;
  return [
    { name: "new-chat", path: "/?agent=office", ready: ".composer" },
    { name: "chat-approval", path: thread(approval), ready: ".request .button" },
    { name: "chat-edit", path: thread(approval), ready: "dialog textarea", clicks: [".request .button >> nth=1"] },
    { name: "chat-answer", path: thread(answered), ready: ".call table", clicks: [".call-head >> nth=0"] },
    { name: "chat-dry-run", path: thread(dry), ready: ".action" },
    { name: "chat-question", path: thread(question), ready: ".choice" },
    { name: "chat-form", path: thread(form), ready: ".request select" },
    { name: "chat-batch", path: thread(batch), ready: ".batch" },
    { name: "chat-nested", path: thread(nested), ready: ".child-run .request" },
    { name: "chat-code", path: thread(cited), ready: ".call-facts", clicks: [".call-head >> nth=1"] },
    { name: "chat-passage", path: thread(cited), ready: ".passage", clicks: ["button.citation"] },
    { name: "chat-workflow", path: thread(workflow), ready: ".batch" },
    { name: "inbox", path: "/inbox", ready: ".run-group" },
    { name: "request", path: `/inbox/${request?.id}`, ready: ".evidence" },
    { name: "agents", path: "/agents", ready: ".tile" },
    { name: "agent", path: "/agents/office", ready: "textarea" },
    { name: "agent-tools", path: "/agents/office/tools", ready: ".save-bar", clicks: [".family input >> nth=0"] },
    { name: "workflows", path: "/workflows", ready: ".tile" },
    { name: "workflow", path: "/workflows/reminders", ready: ".step .chips" },
    { name: "knowledge", path: "/knowledge", ready: "td" },
    { name: "runs", path: "/runs", ready: "td" },
    { name: "run", path: `/runs/${answered.run}`, ready: ".timeline" },
    { name: "run-private", path: `/runs/${others.run}`, ready: ".timeline" },
    { name: "evals", path: "/evals", ready: "td a" },
    { name: "eval-result", path: `/evals/${before}`, ready: ".call-body", clicks: [".call-head >> nth=0"] },
    { name: "eval-comparison", path: `/evals/compare?before=${before}&after=${after}`, ready: ".call" },
    { name: "eval-suite", path: "/evals/suites/invoices", ready: "dialog .list-item", clicks: ["td button >> nth=0"] },
    { name: "workbench", path: "/workbench/office/send_reminder", ready: ".parameter" },
    { name: "account", path: "/settings", ready: "select" },
    { name: "tokens", path: "/settings/tokens", ready: "td" },
    { name: "users", path: "/settings/users", ready: "td" },
    { name: "run-code", path: "/settings/run-code", ready: ".toggle" },
  ];
}

export async function visit(page: Page, { path, ready, clicks = [] }: Scene): Promise<void> {
  await page.goto(path);
  for (const selector of clicks) await page.locator(selector).first().click();
  await page.locator(ready).first().waitFor();
  await page.evaluate(() => document.fonts.ready);
}

export const loginScene: Scene = { name: "login", path: "/", ready: "form" };
