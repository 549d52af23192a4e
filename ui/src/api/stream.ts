import { createParser, type EventSourceMessage } from "eventsource-parser";

/** The server sends a heartbeat every 15 seconds, so a stream that misses two is dead. */
const silenceLimit = 35_000;

/** The statuses after which another attempt is of no use. */
export const refusals = [401, 403, 404];

interface Listener {
  onOpen?: () => void;
  onMessage: (message: EventSourceMessage) => void;
}

/**
 * Reads server-sent events until the connection ends, and says how it did.
 * EventSource would hide the heartbeat, and give up for good on a proxy's 502 during a restart.
 */
export async function stream(
  address: string,
  signal: AbortSignal,
  listener: Listener,
): Promise<"closed" | "silent" | "refused"> {
  const silence = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const heard = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), silenceLimit);
  };
  const parser = createParser({ onEvent: listener.onMessage });
  try {
    heard();
    const response = await fetch(address, { signal: AbortSignal.any([signal, silence.signal]), cache: "no-store" });
    if (!response.ok || !response.body) return refusals.includes(response.status) ? "refused" : "closed";
    listener.onOpen?.();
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

/** Waits before the next attempt, the longer the more have failed. */
export const backOff = (failures: number) =>
  new Promise((resume) => setTimeout(resume, Math.min(100 * 2 ** failures, 3000)));

/**
 * Runs `follow` whenever the tab is visible, until the returned function is called.
 * A hidden tab gives its connection back: over HTTP/1.1 a browser has six for each server.
 */
export function whileVisible(follow: (signal: AbortSignal) => Promise<void>): () => void {
  let following: AbortController | undefined;
  const update = () => {
    following?.abort();
    if (document.hidden) return;
    following = new AbortController();
    void follow(following.signal);
  };
  update();
  document.addEventListener("visibilitychange", update);
  return () => {
    following?.abort();
    document.removeEventListener("visibilitychange", update);
  };
}
