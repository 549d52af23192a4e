import { createParser } from "eventsource-parser";
import { ApiError, at, base, get, query } from "../api/client";
import type { Event, Thread } from "../api/journal";
import { parseJson } from "../api/json";
import type { Transcript } from "./transcript";

export interface Connection {
  loaded: boolean;
  /** The stream has gone silent, or several attempts in a row have failed. */
  lost: boolean;
  /** Why the thread cannot be read at all. */
  error?: Error;
}

/** The server sends a heartbeat every 15 seconds, so a stream that misses two is dead. */
const silenceLimit = 35_000;

const refusals = [401, 403, 404];

/** Brings a transcript up to date and keeps it so, through any number of lost connections, until the signal ends it. */
export async function follow(
  thread: string,
  transcript: Transcript,
  signal: AbortSignal,
  onChange: () => void,
  report: (change: Partial<Connection>) => void,
): Promise<void> {
  // The stream brings the past events too, since the thread's log would bring every large result in full.
  let backlog: number | undefined;
  let loaded = false;
  const show = () => {
    if (transcript.seq < (backlog ?? 0)) return;
    onChange();
    if (!loaded) report({ loaded: true });
    loaded = true;
  };
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      backlog ??= (await get<Thread>(at`/threads/${thread}`)).seq;
      if (signal.aborted) return;
      show();
      const ending = await stream(base + at`/threads/${thread}/events` + query({ after: transcript.seq }), signal, {
        onOpen: () => {
          failures = 0;
          transcript.dropDrafts();
          report({ lost: false });
        },
        onEvent: (event) => {
          transcript.apply(event);
          show();
        },
      });
      if (ending === "refused") backlog = undefined; // asking for the thread again tells why
      if (ending === "silent") report({ lost: true });
    } catch (error) {
      if (error instanceof ApiError && refusals.includes(error.status)) return report({ error });
    }
    if (failures > 2) report({ lost: true });
    await new Promise((resume) => setTimeout(resume, Math.min(100 * 2 ** failures, 3000)));
  }
}

interface Listener {
  onOpen: () => void;
  onEvent: (event: Event) => void;
}

// EventSource hides the heartbeat, and gives up for good on a proxy's 502 during a restart.
async function stream(address: string, signal: AbortSignal, listener: Listener): Promise<"closed" | "silent" | "refused"> {
  const silence = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const heard = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), silenceLimit);
  };
  // The one message with a name says that the backlog has been sent.
  const parser = createParser({ onEvent: ({ event, data }) => void (event || listener.onEvent(parseJson<Event>(data))) });
  try {
    heard();
    const response = await fetch(address, { signal: AbortSignal.any([signal, silence.signal]), cache: "no-store" });
    if (!response.ok || !response.body) return refusals.includes(response.status) ? "refused" : "closed";
    listener.onOpen();
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      heard();
      parser.feed(chunk.value);
    }
    return "closed";
  } catch {
    return silence.signal.aborted ? "silent" : "closed";
  } finally {
    clearTimeout(timer);
    silence.abort(); // closes the connection, whatever has ended the reading
  }
}
