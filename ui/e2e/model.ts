import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { serve } from "./loopback";

/** A tool call. Arguments given as text are sent as they are, which keeps the digits of a large number. */
export interface Call {
  tool: string;
  input: object | string;
}

export const call = (tool: string, input: Call["input"]): Call => ({ tool, input });

/** A reply is streamed piece by piece: text, a call, or a function whose promise the stream waits for. */
export type Reply = (string | Call | (() => Promise<unknown>))[];

/** As a reply's last piece, has it stop at the output limit. */
export const cutOff = () => Promise.resolve();

/** Holds a reply back until the test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, wait: () => opened };
}

interface MessagesRequest {
  model: string;
  tools?: { name: string }[];
  messages: { role: string; content: { type: string; text?: string; content?: unknown }[] }[];
}

export interface Seen {
  ask: string;
  tools: string[];
  /** The results that answer the previous reply, as JSON. */
  results: string;
  /** The client went away before the reply had ended. */
  abandoned: boolean;
}

/** A Messages API that answers each known message with its script, one reply a step. */
export async function startModel() {
  const scripts = new Map<string, (definitions: string) => Reply[]>();
  const seen: Seen[] = [];
  /** The HTTP status with which a known message is refused. */
  const failures = new Map<string, number>();
  const answer = async ({ model, tools = [], messages }: MessagesRequest, response: ServerResponse) => {
    const texts = messages.map(({ role, content }) =>
      role === "user" ? content.flatMap((block) => block.text ?? []).join("\n") : "",
    );
    const asked = texts.findLastIndex(Boolean);
    const ask = [...scripts.keys()].findLast((known) => texts[asked]?.includes(known)) ?? "";
    const step = messages.slice(asked).filter(({ role }) => role === "assistant").length;
    const results = JSON.stringify(messages.at(-1)?.content.flatMap((block) => block.content ?? []));
    const request = { ask, results, tools: tools.map((tool) => tool.name), abandoned: false };
    seen.push(request);
    response.on("close", () => (request.abandoned = !response.writableEnded));
    const status = failures.get(ask);
    if (status) {
      response.writeHead(status, { "Content-Type": "application/json", "Retry-After-Ms": "1" });
      return void response.end(
        JSON.stringify({ type: "error", error: { type: "api_error", message: "Scripted failure" } }),
      );
    }
    await stream(
      response,
      model,
      `${seen.length}`,
      step,
      scripts.get(ask)?.(JSON.stringify(tools))[step] ?? ["That is all."],
    );
  };
  const server = await serve((request, response) => {
    json(request)
      .then((body) => answer(body as MessagesRequest, response))
      .catch(() => response.destroy());
  });
  /** Scripts a message by the tools' definitions that come with it, as JSON. */
  const reading = (ask: string, replies: (definitions: string) => Reply[]) => void scripts.set(ask, replies);
  return { ...server, seen, failures, reading, on: (ask: string, ...replies: Reply[]) => reading(ask, () => replies) };
}

async function stream(response: ServerResponse, model: string, id: string, step: number, reply: Reply) {
  const emit = (type: string, fields: object = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  let index = -1;
  let open: string | undefined;
  const stop = () => open && emit("content_block_stop", { index });
  const begin = (block: { type: string; [field: string]: unknown }) => {
    stop();
    open = block.type;
    emit("content_block_start", { index: ++index, content_block: block });
  };

  response.writeHead(200, { "Content-Type": "text/event-stream" });
  const usage = {
    input_tokens: 120,
    cache_read_input_tokens: step && 1400,
    cache_creation_input_tokens: step ? 200 : 1400,
    output_tokens: 1,
  };
  emit("message_start", {
    message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
  });
  for (const piece of reply) {
    if (typeof piece === "function") {
      await piece();
    } else if (typeof piece === "string") {
      if (open !== "text") begin({ type: "text", text: "" });
      emit("content_block_delta", { index, delta: { type: "text_delta", text: piece } });
    } else {
      begin({ type: "tool_use", id: `toolu_${id}_${index + 1}`, name: piece.tool, input: {} });
      const input = typeof piece.input === "string" ? piece.input : JSON.stringify(piece.input);
      emit("content_block_delta", { index, delta: { type: "input_json_delta", partial_json: input } });
    }
  }
  stop();
  const calls = reply.some((piece) => typeof piece === "object");
  const stop_reason = reply.at(-1) === cutOff ? "max_tokens" : calls ? "tool_use" : "end_turn";
  emit("message_delta", { delta: { stop_reason }, usage: { output_tokens: 80 } });
  emit("message_stop");
  response.end();
}
