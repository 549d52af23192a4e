import { createContext, use, useEffect, useState, useSyncExternalStore } from "react";
import { whileVisible } from "../api/stream";
import { follow, type Connection } from "./follow";
import { Transcript, type Node } from "./transcript";

const listeners = new Set<() => void>();
let frame = 0;

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** However many events arrive, the page is drawn once a frame. */
function redraw(): void {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    for (const listener of listeners) listener();
  });
}

/** Renders the component again whenever the node, or anything below it, changes. */
export function useNode(node: Node): void {
  useSyncExternalStore(subscribe, () => node.version);
}

export const TranscriptContext = createContext(new Transcript());
export const useShownTranscript = () => use(TranscriptContext);

/** Follows a thread for as long as the component is mounted, which must be for one thread only. */
export function useTranscript(thread: string): Connection & { transcript: Transcript } {
  const [transcript, setTranscript] = useState(() => new Transcript());
  const [connection, setConnection] = useState<Connection>({ loaded: false, lost: false });
  useNode(transcript);
  if (transcript.outdated) setTranscript(new Transcript());
  useEffect(() => {
    const report = (change: Partial<Connection>) => setConnection((before) => ({ ...before, ...change }));
    return whileVisible((signal) => follow(thread, transcript, signal, redraw, report));
  }, [thread, transcript]);
  return { ...connection, transcript };
}
