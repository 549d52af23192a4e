import { ApiError, at, inOneLine, send, useApi, type Problem } from "../api/client";
import type { Request, Schema, Verdict } from "../api/journal";
import { t } from "../i18n";

export interface InboxItem extends Request {
  can_decide: boolean;
  input_schema?: Schema;
}

export interface ControlProps {
  request: Request;
  onVerdict: (verdict: Verdict) => Promise<unknown>;
}

export const useRequest = (id: string | undefined) => useApi<InboxItem>(id ? at`/requests/${id}` : null);

/** Whether the owner of a thread may decide one of its requests; undefined until that is known. */
export function useOwnerMayDecide(request: Request | undefined): boolean | undefined {
  const { data } = useRequest(request?.pool ? request.id : undefined);
  return request?.pool ? data?.can_decide : true;
}

/** An approval carries the digest of the action that was shown, so it holds for no other. */
export const decide = (request: Request, verdict: Verdict) =>
  send<Request>("POST", at`/requests/${request.id}/decision`, { digest: request.digest, ...verdict });

const batchLimit = 1000;

/** Decides each request that it can, and then fails with the reasons for the others. */
export async function decideAll(requests: Request[], verdict: Verdict): Promise<void> {
  const failures: string[] = [];
  for (let i = 0; i < requests.length; i += batchLimit) {
    const decisions = requests.slice(i, i + batchLimit).map(({ id, digest }) => ({ request: id, digest, ...verdict }));
    for (const result of await send<Problem[]>("POST", "/decisions", { decisions })) {
      if (result.status !== 200) failures.push(inOneLine(new ApiError(result)));
    }
  }
  if (failures.length) throw new Error([t.inbox.someFailed(failures.length, requests.length), ...new Set(failures)].join(" "));
}
