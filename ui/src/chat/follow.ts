import { createParser } from "eventsource-parser";
import { ApiError, at, base, get, query } from "../api/client";
import type { Event } from "../api/journal";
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
  const address = (route: string) => at`/threads/${thread}/${route}` + query({ after: transcript.seq });
  // The log comes compressed, and says why a thread is refused. Only the stream notices a dead connection.
  let needsLog = true;
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      if (needsLog) {
        const events = await get<Event[]>(address("log"));
        if (signal.aborted) return;
        for (const event of events) transcript.apply(event);
        onChange();
        report({ loaded: true });
        needsLog = false;
      }
      const ending = await stream(base + address("events"), signal, {
        onOpen: () => {
          failures = 0;
          transcript.dropDrafts();
          report({ lost: false });
        },
        onEvent: (event) => {
          transcript.apply(event);
          onChange();
        },
      });
      needsLog = ending === "refused";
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
