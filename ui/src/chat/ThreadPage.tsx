import { ArrowDown, RotateCcw, Trash2 } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { Link, useLocation } from "wouter";
import { at, send } from "../api/client";
import { cacheShare, totalInput } from "../api/usage";
import { useStart } from "../api/useStart";
import { latestTodos, Plan } from "../calls/Todos";
import { DropZone } from "../components/DropZone";
import { Badge, ErrorNotice, Loaded, Notice } from "../components/feedback";
import { Confirm } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { useKept } from "../components/useKept";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { cost, count, percent } from "../i18n/format";
import { Passages } from "../markdown/Passages";
import { decide } from "../requests/decide";
import { useLists } from "../shell/lists";
import { agentAddress, messageText, workflowOf } from "../workflows/workflow";
import { Composer } from "./Composer";
import { allRequests, openRequests, takesWords, type RunNode, type Transcript } from "./transcript";
import { Turn } from "./Turn";
import { useAttachments, type Attachments } from "./useAttachments";
import { useFollowEnd } from "./useFollowEnd";
import { TranscriptContext, useTranscript } from "./useTranscript";

export function ThreadPage({ id }: { id: string }) {
  const { transcript, loaded, lost, error } = useTranscript(id);
  const [first, last] = [transcript.roots[0], transcript.roots.at(-1)];
  return (
    <Loaded from={{ data: loaded && !error && first && last ? { first, last } : undefined, error }}>
      {(ends) => (
        <TranscriptContext value={transcript}>
          <Passages>
            <Thread id={id} transcript={transcript} lost={lost} {...ends} />
          </Passages>
        </TranscriptContext>
      )}
    </Loaded>
  );
}

interface Props {
  id: string;
  transcript: Transcript;
  first: RunNode;
  last: RunNode;
  lost: boolean;
}

function Thread({ id, transcript, first, last, lost }: Props) {
  const { scroller, content, atEnd, toEnd } = useFollowEnd();
  const attachments = useAttachments(id);
  const { threads, inbox } = useLists();
  const refreshLists = useEffectEvent(() => void Promise.all([threads.refresh(), inbox.refresh()]));
  const waits = transcript.waiting > 0;
  useEffect(() => refreshLists(), [last.status, waits]);
  const chats = !workflowOf(first.start.agent);
  const todos = latestTodos(transcript);
  return (
    <DropZone className="thread" label={t.chat.drop} onFiles={chats ? attachments.add : undefined}>
      <Header id={id} transcript={transcript} first={first} />
      <div className="scroller" ref={scroller} tabIndex={0} role="region" aria-label={t.chat.conversation}>
        <div className="turns" ref={content}>
          {transcript.roots.map((run) => (
            <Turn key={run.id} run={run} />
          ))}
        </div>
      </div>
      <p className="unseen" role="status">
        {t.status[last.status]}
      </p>
      <div className="thread-foot">
        {!atEnd && (
          <div className="to-end">
            <IconButton icon={ArrowDown} label={t.chat.toEnd} onClick={toEnd} />
          </div>
        )}
        {lost && <Notice tone="warning">{t.chat.reconnecting}</Notice>}
        {chats && last.status === "failed" && !last.start.tool && <Retry key={last.id} id={id} run={last} />}
        {todos && <Plan todos={todos} active={!last.end} />}
        {chats && <Reply id={id} last={last} attachments={attachments} onSent={toEnd} />}
      </div>
    </DropZone>
  );
}

/** Asks the agent to carry on. Sending the first message again could make it repeat what it has done. */
function Retry({ id, run: { start } }: { id: string; run: RunNode }) {
  const task = useTask();
  const startRun = useStart();
  const retry = () => startRun("/runs", { agent: start.agent, thread: id, dry_run: start.dry_run, message: t.chat.retryMessage });
  return (
    <>
      <ErrorNotice error={task.error} />
      <div className="actions">
        <button type="button" className="button" onClick={() => task.run(retry)}>
          <RotateCcw /> {t.chat.retry}
        </button>
      </div>
    </>
  );
}

interface ReplyProps {
  id: string;
  last: RunNode;
  attachments: Attachments;
  onSent: () => void;
}

function Reply({ id, last, attachments, onSent }: ReplyProps) {
  const [text, setText] = useKept(`message ${id}`, "");
  const [request, ...others] = openRequests(last);
  const asked = request && others.length === 0 && takesWords(request);
  return (
    <Composer
      target={{ agent: last.start.agent, thread: id, dry_run: last.start.dry_run, interrupt: last.status === "waiting" }}
      text={text}
      onText={setText}
      attachments={attachments}
      onSent={onSent}
      onAnswer={asked ? (answer) => decide(request, { decision: "answer", text: answer }) : undefined}
      atStake={request && t.requests.atStake(others.length + 1, approvedAndWaiting(last))}
      waitsAbove={request && !request.pool}
      onStop={last.end ? undefined : () => send("POST", at`/runs/${last.id}/cancel`)}
    />
  );
}

function approvedAndWaiting(run: RunNode): number {
  const approved = allRequests(run).filter(({ request }) => request.decision?.decision === "approve");
  return approved.filter(({ call }) => !call.outcome && !call.started).length;
}

function Header({ id, transcript: { usage }, first }: Pick<Props, "id" | "transcript" | "first">) {
  const [, navigate] = useLocation();
  const { threads, inbox } = useLists();
  const [deleting, setDeleting] = useState(false);
  const { agent, dry_run } = first.start;
  const title = messageText(agent, first.message.slice(0, 200)) || agent;
  const erase = async () => {
    await send("DELETE", at`/threads/${id}`);
    navigate("/");
    await Promise.all([threads.refresh(), inbox.refresh()]);
  };
  return (
    <header className="thread-header">
      <title>{`${title} · werk`}</title>
      <h1 className="truncate">{title}</h1>
      {dry_run && <Badge tone="info">{t.dryRun}</Badge>}
      <Link href={agentAddress(agent)} className="badge neutral minor">
        {agent}
      </Link>
      <span
        className="muted small"
        title={t.chat.usage(count(totalInput(usage)), percent(cacheShare(usage)), count(usage.output_tokens))}
      >
        {cost(usage.cost_usd)}
      </span>
      <IconButton icon={Trash2} label={t.chat.delete} onClick={() => setDeleting(true)} />
      {deleting && (
        <Confirm
          title={t.chat.delete}
          text={t.chat.deleteText}
          action={t.delete}
          onConfirm={erase}
          onClose={() => setDeleting(false)}
        />
      )}
    </header>
  );
}
