import { ApiError, at, inOneLine, send, type Problem } from "../api/client";
import type { Request, Verdict } from "../api/journal";

export interface ControlProps {
  request: Request;
  onVerdict: (verdict: Verdict) => Promise<unknown>;
}

/** An approval carries the digest of the action that was shown, so it holds for no other. */
export const decide = (request: Request, verdict: Verdict) =>
  send<Request>("POST", at`/requests/${request.id}/decision`, { digest: request.digest, ...verdict });

const batchLimit = 1000;

/** Decides each request that it can, and returns the reason for each of the others. */
export async function decideAll(requests: Request[], verdict: Verdict): Promise<string[]> {
  const failures: string[] = [];
  for (let i = 0; i < requests.length; i += batchLimit) {
    const decisions = requests.slice(i, i + batchLimit).map(({ id, digest }) => ({ request: id, digest, ...verdict }));
    for (const result of await send<Problem[]>("POST", "/decisions", { decisions })) {
      if (result.status !== 200) failures.push(inOneLine(new ApiError(result)));
    }
  }
  return failures;
}
