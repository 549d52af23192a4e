import { ApiError, at, base, get, query } from "../api/client";
import type { Event, Thread } from "../api/journal";
import { parseJson } from "../api/json";
import { backOff, refusals, stream } from "../api/stream";
import type { Transcript } from "./transcript";

export interface Connection {
  loaded: boolean;
  /** The stream has gone silent, or several attempts in a row have failed. */
  lost: boolean;
  /** Why the thread cannot be read at all. */
  error?: Error;
}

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
      transcript.firstRead ??= backlog;
      if (signal.aborted) return;
      show();
      const ending = await stream(base + at`/threads/${thread}/events` + query({ after: transcript.seq }), signal, {
        onOpen: () => {
          failures = 0;
          transcript.dropDrafts();
          report({ lost: false });
        },
        onMessage: ({ event, data }) => {
          if (event) return; // The one message with a name says that the backlog has been sent.
          transcript.apply(parseJson<Event>(data));
          show();
        },
      });
      if (ending === "refused") backlog = undefined; // asking for the thread again tells why
      if (ending === "silent") report({ lost: true });
    } catch (error) {
      if (error instanceof ApiError && refusals.includes(error.status)) return report({ error });
    }
    if (failures > 2) report({ lost: true });
    await backOff(failures);
  }
}
