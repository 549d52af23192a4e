import type { Request } from "../api/journal";
import { openRequests } from "../chat/transcript";
import { useNode, useShownTranscript } from "../chat/useTranscript";
import { t } from "../i18n";
import { RequestPanel } from "../requests/RequestPanel";

/** Of the calls in a chat that wait for one account, only the first has the form. */
export function ConnectPanel({ request }: { request: Request }) {
  const root = useShownTranscript().runs.get(request.root)!;
  useNode(root);
  const first = openRequests(root).find(({ connect }) => connect?.name === request.connect?.name);
  if (first?.id !== request.id) return <p className="muted small">{t.connections.sameAccount}</p>;
  return <RequestPanel request={request} />;
}
