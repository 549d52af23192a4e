import { at, useApi } from "../api/client";
import type { CallStatus, Request, Schema } from "../api/journal";
import type { Got, Item, Refined, Row, Schemas } from "../api/schema";
import { callTitle } from "../calls/title";
import { t } from "../i18n";

type Listed = Row<"/requests">;
type Result = Refined<NonNullable<Listed["outcome"]>, { status: CallStatus }>;
type Exact = Pick<Request, "kind" | "input" | "question" | "decision"> & { outcome?: Result };

/** A request with what it means for the viewer, and what has come of it. */
export type InboxRow = Refined<Listed, Exact>;

/** What is known of a request: the chat has only the request itself. */
export type KnownRequest = Request & Partial<Omit<InboxRow, keyof Schemas["Request"]>>;

export type Details = Refined<Got<"/requests/{id}">, Exact & { input_schema?: Schema }>;
export type RequestFile = Item<Details["files"]>;
export type Evidence = Item<Details["evidence"]>;
export type Place = Item<Evidence["found"]>;

// An approval's evidence does not change, and finding it can take a while.
export const useDetails = (id: string | undefined) =>
  useApi<Details>(id ? at`/requests/${id}` : null, { revalidateOnFocus: false });

/** What the server says of a request in its owner's chat. Without a pool, the owner decides. */
export function useOwnRequest(
  request: Request | undefined,
): Pick<InboxRow, "can_decide" | "nobody_can_decide"> | undefined {
  const asksPool = request?.pool && !request.decision;
  const listed = useApi<InboxRow[]>(asksPool ? at`/requests?ids=${request.id}` : null, { keepPreviousData: true });
  return request?.pool ? listed.data?.[0] : { can_decide: true };
}

/** A request as it was decided, which after an edit is not as it was asked. */
export const asDecided = ({ tool, title, input, action, decision }: Request) => ({
  tool,
  title,
  input: decision?.input ?? input,
  action: decision?.action ?? action,
});

export function requestTitle(request: Request): string {
  if (request.connect) return t.connections.connectTo(request.connect.name);
  return request.question ? t.inbox.questionFrom(request.path.at(-1) ?? "") : callTitle(asDecided(request)).title;
}

/** Whether an approval warns that its write may have happened before. */
export const mayRepeat = ({ reason }: Request) => reason !== undefined && reason.code !== "account_changed";

export const isSelectable = (row: InboxRow) => row.kind === "approval" && row.can_decide;

export const hasFiles = (request: Request) =>
  Boolean(asDecided(request).action?.files?.length ?? request.incoming?.length);
