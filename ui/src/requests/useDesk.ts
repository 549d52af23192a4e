import { useEffect, useMemo, useSyncExternalStore } from "react";
import { mutate } from "swr";
import { base } from "../api/client";
import { parseJson } from "../api/json";
import { useSession } from "../api/session";
import { backOff, stream, whileVisible } from "../api/stream";
import { Desk, type View } from "./desk";
import type { InboxRow } from "./rows";

/** How long the stream may take to begin. Behind a proxy that holds it back, the list is then loaded without it. */
const patience = 3000;
const checkInterval = 2000;

/** Keeps a desk current through any number of lost connections, until the signal ends it. */
async function follow(desk: Desk, signal: AbortSignal): Promise<void> {
  for (let failures = 0; !signal.aborted; failures++) {
    const attempt = new AbortController();
    const startOver = (error: Error) => {
      desk.report({ error, lost: true });
      attempt.abort();
    };
    const caughtUp = () => {
      failures = 0;
      desk.report({ lost: false, error: undefined });
    };
    const late = setTimeout(() => {
      desk.report({ lost: true });
      desk.catchUp().catch(startOver);
    }, patience);
    const checking = setInterval(() => void desk.checkWaiting().catch(startOver), checkInterval);
    const offline = () => attempt.abort();
    addEventListener("offline", offline);
    const ending = await stream(`${base}/inbox/events`, AbortSignal.any([signal, attempt.signal]), {
      onMessage: ({ event, data }) => {
        clearTimeout(late);
        // Both messages that have a name ask for the lists to be loaded.
        if (event) desk.catchUp().then(caughtUp, startOver);
        else desk.take(parseJson<InboxRow[]>(data));
        void mutate("/inbox");
      },
    });
    removeEventListener("offline", offline);
    clearTimeout(late);
    clearInterval(checking);
    if (signal.aborted) return;
    if (ending === "refused") void mutate("/session");
    if (ending === "silent" || failures > 1) desk.report({ lost: true });
    await backOff(failures);
  }
}

/** One view of the inbox, which renders the component again at each change. */
export function useDesk(view: View): Desk {
  const viewer = useSession().user.id;
  const desk = useMemo(() => new Desk(view, viewer), [view, viewer]);
  useSyncExternalStore(desk.subscribe, () => desk.version);
  useEffect(() => whileVisible((signal) => follow(desk, signal)), [desk]);
  return desk;
}
