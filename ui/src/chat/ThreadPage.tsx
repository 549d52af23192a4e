import { ArrowDown, Pencil, Trash2 } from "lucide-react";
import { Fragment, useEffect, useEffectEvent, useState } from "react";
import { Link, useLocation } from "wouter";
import { at, send, useApi } from "../api/client";
import type { Got } from "../api/schema";
import { cacheShare, totalInput } from "../api/usage";
import { latestTodos, Plan } from "../calls/Todos";
import { Dialog } from "../components/Dialog";
import { DropZone } from "../components/DropZone";
import { Badge, Loaded, Notice } from "../components/feedback";
import { Confirm, Field, Form, Submit } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { useKept } from "../components/useKept";
import { ForReader } from "../components/Value";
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
import { ForkPoint, WrittenElsewhere } from "./Versions";

type ThreadRow = Got<"/threads/{id}">;

export function ThreadPage({ id }: { id: string }) {
  const { transcript, loaded, lost, error } = useTranscript(id);
  const row = useApi<ThreadRow>(at`/threads/${id}`);
  return (
    <Loaded from={{ data: loaded && !error ? row.data : undefined, error: error ?? row.error }}>
      {(thread) => (
        <TranscriptContext value={transcript}>
          <Passages>
            <Thread thread={thread} transcript={transcript} lost={lost} onRenamed={() => row.mutate()} />
          </Passages>
        </TranscriptContext>
      )}
    </Loaded>
  );
}

interface Props {
  thread: ThreadRow;
  transcript: Transcript;
  lost: boolean;
  onRenamed: () => Promise<unknown>;
}

/** A fork may have no run yet. */
function Thread({ thread, transcript, lost, onRenamed }: Props) {
  const last = transcript.roots.at(-1);
  const { scroller, content, atEnd, toEnd } = useFollowEnd();
  const attachments = useAttachments(thread.id);
  const { threads, inbox } = useLists();
  const refreshLists = useEffectEvent(() => void Promise.all([threads.refresh(), inbox.refresh()]));
  const waits = transcript.waiting > 0;
  useEffect(() => refreshLists(), [last?.status, waits]);
  const chats = !workflowOf(thread.agent);
  const todos = latestTodos(transcript);
  return (
    <DropZone className="thread" label={t.chat.drop} onFiles={chats ? attachments.add : undefined}>
      <Header thread={thread} transcript={transcript} onRenamed={onRenamed} />
      <div className="scroller" ref={scroller} tabIndex={0} role="region" aria-label={t.chat.conversation}>
        <div className="turns" ref={content}>
          <ForReader value>
            {transcript.roots.map((run, i) => (
              <Fragment key={run.id}>
                <BetweenTurns transcript={transcript} before={i} />
                <Turn run={run} />
              </Fragment>
            ))}
            <BetweenTurns transcript={transcript} before={transcript.roots.length} />
          </ForReader>
        </div>
      </div>
      <p className="unseen" role="status">
        {last && t.status[last.status]}
      </p>
      <div className="thread-foot">
        {!atEnd && (
          <div className="to-end">
            <IconButton icon={ArrowDown} label={t.chat.toEnd} onClick={toEnd} />
          </div>
        )}
        {lost && <Notice tone="warning">{t.chat.reconnecting}</Notice>}
        {todos && <Plan todos={todos} active={!last?.end} />}
        {chats && <Reply thread={thread} last={last} attachments={attachments} onSent={toEnd} />}
      </div>
    </DropZone>
  );
}

function BetweenTurns({
  transcript: { roots, original, writtenBefore },
  before,
}: {
  transcript: Transcript;
  before: number;
}) {
  const leavesOriginal = original && (before === 0 || roots[before - 1]?.copied) && !roots[before]?.copied;
  const writes = writtenBefore.get(before);
  if (!leavesOriginal && !writes) return null;
  return (
    <div className="between-turns">
      {leavesOriginal && <ForkPoint from={original} />}
      {writes && <WrittenElsewhere writes={writes} />}
    </div>
  );
}

interface ReplyProps {
  thread: ThreadRow;
  last?: RunNode;
  attachments: Attachments;
  onSent: () => void;
}

function Reply({ thread: { id, agent, dry_run }, last, attachments, onSent }: ReplyProps) {
  const [text, setText] = useKept(`message ${id}`, "");
  const [request, ...others] = last ? openRequests(last) : [];
  const asked = request && others.length === 0 && takesWords(request);
  const above = request?.connect ? t.connections.notHere : t.chat.answerAbove;
  return (
    <Composer
      target={{ agent, thread: id, dry_run, interrupt: last?.status === "waiting" }}
      text={text}
      onText={setText}
      attachments={attachments}
      onSent={onSent}
      onAnswer={asked ? (answer) => decide(request, { decision: "answer", text: answer }) : undefined}
      atStake={last && request && t.requests.atStake(others.length + 1, approvedAndWaiting(last))}
      waitsAbove={request && !request.pool ? above : undefined}
      onStop={!last || last.end ? undefined : () => send("POST", at`/runs/${last.id}/cancel`)}
    />
  );
}

function approvedAndWaiting(run: RunNode): number {
  const approved = allRequests(run).filter(({ request }) => request.decision?.decision === "approve");
  return approved.filter(({ call }) => !call.outcome && !call.started).length;
}

function Header({ thread, transcript: { usage }, onRenamed }: Omit<Props, "lost">) {
  const [, navigate] = useLocation();
  const { threads, inbox } = useLists();
  const [deleting, setDeleting] = useState(false);
  const [renaming, setRenaming] = useState(false);
  const { id, agent, dry_run } = thread;
  const title = messageText(agent, thread.title) || agent;
  const rename = async (fields: Record<string, string>) => {
    await send("PATCH", at`/threads/${id}`, fields);
    await Promise.all([onRenamed(), threads.refresh()]);
    setRenaming(false);
  };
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
        className="muted small minor"
        title={t.chat.usage(count(totalInput(usage)), percent(cacheShare(usage)), count(usage.output_tokens))}
      >
        {cost(usage.cost_usd)}
      </span>
      <IconButton icon={Pencil} label={t.versions.rename} onClick={() => setRenaming(true)} />
      {renaming && (
        <Dialog title={t.versions.rename} onClose={() => setRenaming(false)}>
          <Form onSubmit={rename}>
            <Field label={t.versions.title}>
              <input name="title" required maxLength={200} autoComplete="off" defaultValue={title} />
            </Field>
            <Submit onCancel={() => setRenaming(false)}>{t.save}</Submit>
          </Form>
        </Dialog>
      )}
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
