// The jobs of main.go on pi-durable, with its SQLite storage and a scripted model.
import { once } from "node:events";
import { BACKGROUND_CONTEXT as context } from "@earendil-works/chord/context";
import { createModels } from "@earendil-works/pi-ai/models";
import { fauxAssistantMessage, fauxProvider, fauxToolCall } from "@earendil-works/pi-ai/providers/faux";
import { CodemodeSandbox } from "@earendil-works/pi-codemode";
import * as durable from "@earendil-works/pi-durable";
import { createCodemodeExtension } from "@earendil-works/pi-durable/codemode";
import { openNodeSqliteStorage } from "@earendil-works/pi-durable/storage/sqlite/node";
import { bool, num, obj } from "@earendil-works/pi-schema";

const [job, calls] = process.argv.slice(2);

const act = durable.defineTool({
  name: "act",
  description: "Acts on one item.",
  parameters: obj({ n: num() }),
  structuredOutputSchema: obj({ n: num() }),
  replay: job === "reads" ? "safe" : undefined,
  execute: async ({ n }) => {
    console.log("acted", n);
    if (job === "kill" && n === 2) await once(process.stdin, "end");
    return { structuredOutput: { n } };
  },
});

// The gate is the one in the package's README. Whatever waits after a pause is approved as one round.
const Approval = durable.defineSignal({ name: "bench.approval", version: 1, schema: obj({ allow: bool() }) });
let waiting: [durable.TaskId, string][] = [];

async function approveRound(): Promise<void> {
  const round = waiting;
  waiting = [];
  console.log("round", round.length);
  for (const [task, key] of round) await harness.signal(task, Approval, key, { allow: true }, context);
}

const gate = durable.hook(durable.ToolTask, {
  beforeTool: async (call, api) => {
    const key = String(call.arguments.n);
    if (call.name !== "act" || (await api.readSignal(Approval, key, context))) return undefined;
    if (waiting.push([api.taskId, key]) === 1) setTimeout(approveRound, 20);
    return { sleep: { signals: [Approval.key(key)] } };
  },
});

const registry = durable.createRegistry();
registry.install(durable.defineExtension({ name: "job", tools: [act], hooks: job === "approvals" ? [gate] : [] }));
registry.install(createCodemodeExtension({ sandbox: new CodemodeSandbox({ memoryLimitBytes: 256 << 20 }) }));

let size = 0;
const faux = fauxProvider();
faux.setResponses(
  Array(4).fill(({ messages }: { messages: { role: string; content: unknown }[] }) => {
    const last = messages.at(-1);
    if (last?.role === "toolResult") {
      console.log("told", JSON.stringify(last.content));
      return fauxAssistantMessage("Done.");
    }
    const code = `let sum = 0; for (let n = 0; n < ${size}; n++) sum += (await tools.act({n})).n; return sum`;
    return fauxAssistantMessage(fauxToolCall("codemode", { code }), { stopReason: "toolUse" });
  }),
);
const models = createModels();
models.setProvider(faux.provider);
const harness = await durable.Harness.open(await openNodeSqliteStorage("pi.sqlite"), { models, registry }, context);
const { provider, id } = faux.getModel();
const root = await harness.root(context, { agent: { model: { provider, modelId: id } } });

async function run(requestId: string, n: number): Promise<void> {
  size = n;
  const submission = await root.submit({ type: "input", content: "Go.", requestId }, context);
  await submission.wait(context);
}

if (job === "reads" || job === "writes") await run("warm-up", 100);
console.log("ready");
await once(process.stdin, "data");
await run("job", Number(calls));
console.log("done");
await once(process.stdin, "end");
