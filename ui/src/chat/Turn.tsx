import { ScrollText } from "lucide-react";
import { memo, useState } from "react";
import { Link } from "wouter";
import { CopyButton } from "../components/Code";
import { FileLinks } from "../components/FileLink";
import { AddCaseButton } from "../evals/AddCaseButton";
import { t } from "../i18n";
import { cost } from "../i18n/format";
import { SourceList } from "../markdown/citations";
import { Batch } from "../requests/Batch";
import { useOwnRequest } from "../requests/rows";
import { messageText } from "../workflows/workflow";
import { RunBody } from "./RunBody";
import { allRequests, openRequests, saidNothing, type RunNode } from "./transcript";
import { useNode } from "./useTranscript";
import { AskAgain, EditMessage, mayAskAgain } from "./Versions";

/** One message and all the work on it. */
export const Turn = memo(function Turn({ run }: { run: RunNode }) {
  useNode(run);
  return (
    <article className="turn">
      <div className="asked">
        <div className="message-row">
          {mayAskAgain(run) && <EditMessage run={run} />}
          <Message text={messageText(run.start.agent, run.message) || (run.start.tool ?? "")} />
        </div>
        <FileLinks files={run.start.attachments} />
      </div>
      <RunBody run={run} />
      <ApproveTogether run={run} />
      {run.end?.sources && <SourceList sources={run.end.sources} />}
      {run.end && <Footer run={run} />}
    </article>
  );
});

function Message({ text }: { text: string }) {
  const [open, setOpen] = useState(false);
  const beginning = text.slice(0, 800).toWellFormed().split("\n", 10).join("\n");
  const folds = text.length > beginning.length + 200;
  return (
    <div className="bubble">
      <p className="verbatim">{folds && !open ? `${beginning}…` : text}</p>
      {folds && (
        <button type="button" className="link" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? t.showLess : t.showAll}
        </button>
      )}
    </div>
  );
}

function ApproveTogether({ run }: { run: RunNode }) {
  const approvals = openRequests(run).filter((request) => request.kind === "approval");
  const alike = approvals.filter((request) => request.pool === approvals[0]?.pool);
  const isOffered = useOwnRequest(alike[0])?.can_decide && alike.length > 1;
  const current = () => allRequests(run).map(({ request }) => request);
  return (
    <Batch requests={isOffered ? alike : []} current={current}>
      <span>{t.chat.approvalsOpen(alike.length)}</span>
    </Batch>
  );
}

function Footer({ run }: { run: RunNode }) {
  return (
    <footer className="turn-foot">
      {mayAskAgain(run) && <AskAgain run={run} prominent={run.status === "failed" || saidNothing(run)} />}
      {run.end?.text && run.status !== "failed" && <CopyButton text={run.end.text} />}
      {!run.copied && (
        <Link href={`/runs/${run.id}`} className="icon-button" aria-label={t.runs.timeline} title={t.runs.timeline}>
          <ScrollText />
        </Link>
      )}
      {!run.copied && !run.start.tool && run.status === "completed" && (
        <AddCaseButton source={{ run: run.id }} look="icon" />
      )}
      {run.usage.cost_usd > 0 && <span className="muted small">{cost(run.usage.cost_usd)}</span>}
    </footer>
  );
}
