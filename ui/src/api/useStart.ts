import { useRef } from "react";
import { send } from "./client";
import type { Run } from "./journal";
import { printJson } from "./json";

/** Starts a run. If the reply is lost, sending the same again does not start a second one. */
export function useStart(): (path: string, body: object) => Promise<Run> {
  const attempt = useRef<{ request: string; key: string }>(undefined);
  return async (path, body) => {
    // The first attempt may itself be the run that the second would now interrupt.
    const request = path + printJson({ ...body, interrupt: undefined });
    if (attempt.current?.request !== request)
      attempt.current = { request, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const run = await send<Run>("POST", path, body, { "Idempotency-Key": attempt.current.key });
    attempt.current = undefined;
    return run;
  };
}
