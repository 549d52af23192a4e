import { useCallback } from "react";
import { Link } from "wouter";
import { CallGroup } from "../calls/CallGroup";
import { useSession } from "../api/session";
import { Notice, Spinner } from "../components/feedback";
import { Value } from "../components/Value";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { Markdown } from "../markdown/Markdown";
import { ProgramEnding } from "../programs/Program";
import { RunFailure } from "./Failure";
import { saidNothing, type Part, type RunNode } from "./transcript";
import { useShownTranscript } from "./useTranscript";
import { WrittenElsewhere } from "./Versions";

/** What a run said and did, in order. Its parent follows the run's changes. */
export function RunBody({ run }: { run: RunNode }) {
  const transcript = useShownTranscript();
  const fileAt = useCallback((path: string) => transcript.fileAt(run, path), [transcript, run]);
  // The draft takes the place, and so the elements, of the text that it will become.
  const parts: Part[] = run.draft ? [...run.parts, { kind: "text", text: run.draft }] : run.parts;
  return (
    <>
      {parts.map((part, i) => {
        if (part.kind === "calls") return <CallGroup key={i} calls={part.calls} ChildRun={RunBody} />;
        if (part.kind === "text") return <Markdown key={i} text={part.text} fileAt={fileAt} />;
        if (part.kind === "elsewhere") return <WrittenElsewhere key={i} writes={part.writes} />;
        if (part.kind === "summary") return <EarlierTurns key={i} summary={part.text} />;
        return (
          <Notice key={i} tone="warning">
            {explain(part.reason) ?? part.text}
          </Notice>
        );
      })}
      {!run.end ? (
        <Activity run={run} />
      ) : run.start.borrows ? (
        <ProgramEnding run={run} />
      ) : (
        <Ending run={run} end={run.end} />
      )}
    </>
  );
}

/** An admin can mend a refused key, and so is led to it. */
function WhyFailed({ reason }: { reason: NonNullable<RunNode["end"]>["reason"] }) {
  const { admin } = useSession();
  if (!admin || reason?.code !== "model_access") return explain(reason) ?? `${t.chat.failed} ${t.failure.next}`;
  return (
    <>
      {t.firstSteps.keyRefused} <Link href="/systems">{t.firstSteps.replaceKey}</Link>.
    </>
  );
}

function EarlierTurns({ summary }: { summary: string }) {
  return (
    <Notice tone="neutral">
      <details>
        <summary>{t.chat.summedUp}</summary>
        <p className="verbatim">{summary}</p>
      </details>
    </Notice>
  );
}

function Activity({ run }: { run: RunNode }) {
  const last = run.parts.at(-1);
  const calling = last?.kind === "calls" && last.calls.some((call) => !call.outcome);
  if (!run.stopping && (run.draft || calling || run.status === "waiting")) return null;
  return (
    <p className="activity" title={run.retry}>
      <Spinner /> {run.stopping ? t.chat.stopping : run.retry ? t.chat.retrying : t.chat.working}
    </p>
  );
}

function Ending({ run, end }: { run: RunNode; end: NonNullable<RunNode["end"]> }) {
  if (saidNothing(run)) {
    return (
      <RunFailure run={run} tone="warning">
        {t.failure.silent}
      </RunFailure>
    );
  }
  const limit = end.limit ?? "";
  const next =
    run.start.kind === "model" && !run.start.parent && (t.failure.afterLimit[limit] ?? t.failure.afterOtherLimit);
  switch (end.status) {
    case "failed":
      return (
        <RunFailure run={run} tone="danger" detail={end.text}>
          <WhyFailed reason={end.reason} />
        </RunFailure>
      );
    case "limit":
      return (
        <RunFailure run={run} tone="warning">
          {t.chat.limit(t.chat.limits[limit] ?? end.text)} {next}
        </RunFailure>
      );
    case "cancelled":
      return (
        <RunFailure run={run} tone="neutral">
          <span>{t.chat.cancelled}</span>
        </RunFailure>
      );
    default:
      return end.output === undefined || end.output === null ? null : (
        <div className="action">
          <Value value={end.output} />
        </div>
      );
  }
}
