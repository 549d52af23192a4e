import type { Request } from "../api/journal";
import { callTitle } from "../calls/title";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { workflowOf } from "../workflows/workflow";
import { requestTitle } from "./rows";

/** The title of like requests. A tool's name tells more than "Send a mail", which all mail tools say. */
export function groupTitle(requests: Request[]): string {
  const first = requests[0]!;
  const isOwnTitle = Boolean(first.question ?? first.connect) || (requests.length === 1 && !callTitle(first).subject);
  return isOwnTitle ? requestTitle(first) : callTitle({ tool: first.tool, title: first.title, input: {} }).title;
}

export function agentText({ path: [agent = ""] }: Request): string {
  const workflow = workflowOf(agent);
  return workflow ? t.calls.workflow(workflow) : agent;
}

function starterText({ sender, origin = "", owner }: Request): string {
  if (!sender) return t.inbox.origins[origin] ?? owner;
  return sender.verified ? t.inbox.verifiedSender(sender.from) : t.inbox.unverifiedSender(sender.from || "?");
}

/** Who or what started a request's run, with which agent, and when it asked. */
export const originText = (request: Request) =>
  [starterText(request), agentText(request), dateTime(request.created)].join(" · ");
