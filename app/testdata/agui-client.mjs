// Drives werk through the official AG-UI client, and checks each event against the protocol's schemas.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const { AGUI_DIR, WERK_URL, WERK_TOKEN, APPROVER_TOKEN } = process.env;
const require = createRequire(`${AGUI_DIR}/`);
const { HttpAgent } = require("@ag-ui/client");
const { EventSchemas } = require("@ag-ui/core/schemas");

const connect = (threadId, initialMessages = []) =>
  new HttpAgent({ url: `${WERK_URL}/agui/desk`, headers: { Authorization: `Bearer ${WERK_TOKEN}` }, threadId, initialMessages });
const outline = (agent) => agent.messages.map((m) => `${m.role}: ${m.content ?? m.toolCalls.map((c) => c.function.name)}`);

async function run(agent, parameters = {}, onEvent = () => {}) {
  const events = [];
  await agent.runAgent(parameters, { onEvent: ({ event }) => void (events.push(event), onEvent(event)) });
  for (const event of events) EventSchemas.parse(event);
  return events.at(-1);
}
function say(agent, content, parameters, onEvent) {
  agent.addMessage({ id: `m${agent.messages.length}`, role: "user", content });
  return run(agent, parameters, onEvent);
}
const resolve = (interrupt, payload) => ({ interruptId: interrupt.id, status: "resolved", payload });

// A read, an answer, and a second message in the same thread.
const chat = connect("chat");
const first = await say(chat, "call look {}");
const second = await say(chat, [{ type: "text", text: "Thanks" }]);
assert.deepEqual(outline(chat).slice(1, 4), ["assistant: look", "tool: seen by ada@example.com[]", "assistant: Noted. seen by ada@example.com[]"]);
assert.equal(second.result.thread, first.result.thread);

// Sending a message again rejoins its run, and starts no other.
const reloaded = connect("chat", chat.messages.slice(0, 1));
assert.equal((await run(reloaded)).result.run, first.result.run);
assert.deepEqual(outline(reloaded), outline(chat).slice(0, 4));

// Three approvals at once: one as it is, one edited, one denied.
const writes = connect("writes");
const { interrupts } = (await say(writes, 'call send {"n":9007199254740993}\ncall send {"n":2}\ncall send {"n":3}')).outcome;
assert.deepEqual(interrupts.map((i) => i.toolCallId), writes.messages[1].toolCalls.map((c) => c.id));
assert.match(interrupts[0].message, /9007199254740993/);
const resume = [resolve(interrupts[0], { approved: true }), resolve(interrupts[1], { approved: true, editedArgs: { n: 20 } }), resolve(interrupts[2], { approved: false })];
assert.equal((await say(connect("writes", writes.messages), "Something else")).code, "busy");
assert.match((await run(connect("writes"), { resume: resume.slice(1) })).message, /every open interrupt/);
assert.equal((await run(connect("chat"), { resume })).code, "not_found");
assert.equal((await run(writes, { resume })).outcome.type, "success");
assert.deepEqual(writes.messages.map((m) => m.role), ["user", "assistant", "tool", "tool", "tool", "assistant"]);
assert.equal((await run(writes, { resume })).outcome.type, "success");
assert.equal(writes.messages.length, 6);
assert.equal((await run(writes, { resume: [resolve(interrupts[2], { approved: true })] })).code, "decided");

// A question with choices.
const asking = connect("asking");
const [question] = (await say(asking, 'call ask_user {"question":"Which Meyer?","choices":["Anna","Karl"]}')).outcome.interrupts;
assert.equal(question.reason, "input_required");
await run(asking, { resume: [resolve(question, { answer: "Karl" })] });
assert.match(asking.messages.at(-1).content, /Karl/);

// While a pool decides, the response stays open.
const paid = await say(connect("pool"), 'call pay {"n":4}', {}, (event) => {
  if (event.name !== "werk.waiting") return;
  const headers = { Authorization: `Bearer ${APPROVER_TOKEN}`, "Content-Type": "application/json" };
  void fetch(`${WERK_URL}/requests/${event.value.requests[0].id}/decision`, { method: "POST", headers, body: '{"decision":"approve"}' });
});
assert.equal(paid.outcome.type, "success");

// The text of a failed attempt is taken back.
const retried = connect("retried");
await say(retried, "stumble");
assert.deepEqual(outline(retried), ["user: stumble", "assistant: Noted."]);

assert.equal((await say(connect("dry"), 'call send {"n":5}', { forwardedProps: { dry_run: true } })).outcome.type, "success");
assert.equal((await say(connect("empty"), " ")).code, "invalid");
