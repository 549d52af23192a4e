import { GitBranch, Pencil, RotateCcw } from "lucide-react";
import { useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { at, send, useApi } from "../api/client";
import type { Thread, WriteElsewhere } from "../api/journal";
import type { Schemas } from "../api/schema";
import { useStart } from "../api/useStart";
import { actionTitle, callTitle } from "../calls/title";
import { Dialog } from "../components/Dialog";
import { ErrorNotice, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { useTask } from "../components/useTask";
import { language, t } from "../i18n";
import { dateTime } from "../i18n/format";
import { ChangeList } from "./Failure";
import type { RunNode } from "./transcript";
import { useShownTranscript } from "./useTranscript";

/** Only a person's message to a model can be asked again. */
export const mayAskAgain = ({ start, end }: RunNode) =>
  end !== undefined && start.kind === "model" && start.origin === "person";

/** Sends a run's message, or another in its place, to a fork of all that came before it. */
function useAskAgain(run: RunNode): (message?: string) => Promise<void> {
  const { thread } = useShownTranscript();
  const [, navigate] = useLocation();
  const start = useStart();
  // If the run does not start, the next attempt uses the same fork.
  const made = useRef<Schemas["Forked"]>(undefined);
  return async (message = run.message) => {
    made.current ??= await send<Schemas["Forked"]>("POST", at`/threads/${thread}/fork`, { before: run.id });
    const { id, agent } = made.current;
    const attachments = made.current.attachments?.map((file) => file.id);
    await start("/runs", { agent, thread: id, message, attachments, language, output_schema: run.start.output_schema });
    navigate(`/chat/${id}`);
  };
}

/** A run that gave no answer gets a button with words, and any other an icon. */
export function AskAgain({ run, prominent }: { run: RunNode; prominent?: boolean }) {
  const task = useTask();
  const askAgain = useAskAgain(run);
  const again = () => task.run(() => askAgain());
  return (
    <>
      {prominent ? (
        <button type="button" className="button" onClick={again}>
          <RotateCcw /> {t.chat.retry}
        </button>
      ) : (
        <IconButton icon={RotateCcw} label={t.versions.regenerate} onClick={again} />
      )}
      <ErrorNotice error={task.error} />
    </>
  );
}

export function EditMessage({ run }: { run: RunNode }) {
  const [editing, setEditing] = useState(false);
  const askAgain = useAskAgain(run);
  const close = () => setEditing(false);
  return (
    <>
      <IconButton icon={Pencil} label={t.versions.edit} onClick={() => setEditing(true)} />
      {editing && (
        <Dialog title={t.versions.edit} onClose={close}>
          <Form onSubmit={({ message }) => askAgain(message)}>
            <Field label={t.chat.message} hint={t.versions.editHint}>
              <textarea name="message" required rows={4} defaultValue={run.message} />
            </Field>
            <Submit onCancel={close}>{t.chat.send}</Submit>
          </Form>
        </Dialog>
      )}
    </>
  );
}

/** Marks where a fork leaves its original, which may have been erased since. */
export function ForkPoint({ from }: { from: string }) {
  const original = useApi<Thread>(at`/threads/${from}`).data;
  return (
    <p className="fork-point muted small">
      <GitBranch /> {t.versions.begins} {original && <Link href={`/chat/${from}`}>{t.versions.original}</Link>}
    </p>
  );
}

export function WrittenElsewhere({ writes }: { writes: WriteElsewhere[] }) {
  if (writes.length === 0) return null;
  const inWords = (write: WriteElsewhere) => {
    const { title, subject } = callTitle({ ...write, title: actionTitle(write) });
    const words = `${[title, write.fingerprint ? t.versions.erased : subject].filter(Boolean).join(": ")} · ${dateTime(write.time)}`;
    return write.status === "unknown" ? t.failure.perhaps(words) : words;
  };
  return (
    <Notice tone="warning">
      {t.versions.written}
      <ChangeList lines={writes.map(inWords)} />
    </Notice>
  );
}
