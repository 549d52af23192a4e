import { ArrowUp, FileText, Paperclip, Square, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useApi } from "../api/client";
import type { AgentSummary } from "../api/session";
import { useStart } from "../api/useStart";
import { FilePicker } from "../components/DropZone";
import { ErrorNotice, Notice, Spinner } from "../components/feedback";
import { Confirm } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { useTask } from "../components/useTask";
import { language, t } from "../i18n";
import { explain } from "../i18n/explain";
import type { Attachments } from "./useAttachments";

interface Props {
  /** The fields of POST /runs that say where the message goes. */
  target: { agent: string; thread?: string; dry_run?: boolean; interrupt?: boolean };
  text: string;
  onText: (update: (text: string) => string) => void;
  attachments: Attachments;
  onSent: (thread: string) => void;
  /** Set while the thread has an unfinished run. */
  onStop?: () => Promise<unknown>;
  /** Set while the run waits for an answer in words, which a message without attachments then is. */
  onAnswer?: (text: string) => Promise<{ thread: string }>;
  /** What the empty box says while the run waits for a click or a form, which no message can replace. */
  waitsAbove?: string;
  /** Says what a message that stops the run would withdraw. */
  atStake?: string;
  children?: ReactNode;
}

// On a phone, Enter breaks the line, and focus would raise the keyboard.
const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;

export function Composer({
  target,
  text,
  onText,
  attachments,
  onSent,
  onStop,
  onAnswer,
  waitsAbove,
  atStake,
  children,
}: Props) {
  const task = useTask();
  const start = useStart();
  const [confirming, setConfirming] = useState(false);
  const hasContent = text.trim() !== "" || attachments.items.length > 0;
  const agent = useApi<AgentSummary[]>("/agents").data?.find(({ name }) => name === target.agent);
  const refusesFiles = agent?.takes_files === false;
  const filesAreReady = attachments.items.every((item) => item.stored && !refusesFiles);
  const ready = hasContent && filesAreReady && (!onStop || target.interrupt);
  const answer = attachments.items.length === 0 ? onAnswer : undefined;
  const interrupts = target.interrupt && !answer;
  const invitation = waitsAbove ?? t.chat.placeholder(target.agent);

  const submit = async () => {
    // A run needs a message, so files that come without one are named in its place.
    const message = text.trim() || attachments.items.map((item) => item.name).join(", ");
    const files = attachments.items.map((item) => item.stored?.id);
    const { thread } = await (answer
      ? answer(message)
      : start("/runs", { ...target, message, language, attachments: files }));
    onText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
    attachments.remove(attachments.items);
    onSent(thread);
  };

  const form = (
    <form
      className="composer"
      onSubmit={(event) => {
        event.preventDefault();
        if (!ready) return;
        if (interrupts) setConfirming(true);
        else task.run(submit);
      }}
    >
      <ErrorNotice error={task.error} />
      <div className="composer-box">
        <Attached attachments={attachments} />
        <textarea
          aria-label={t.chat.message}
          placeholder={answer ? t.requests.yourAnswer : invitation}
          rows={1}
          autoFocus={hasKeyboard()}
          value={text}
          onChange={({ target: { value } }) => onText(() => value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || !hasKeyboard()) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
          onPaste={(event) => {
            // Office programs copy text together with a picture of it.
            if (!event.clipboardData.types.includes("text/plain")) attachments.add([...event.clipboardData.files]);
          }}
        />
        <div className="composer-bar">
          {!refusesFiles && (
            <FilePicker
              onFiles={attachments.add}
              button={(open) => <IconButton icon={Paperclip} label={t.chat.attach} onClick={open} />}
            />
          )}
          {children}
          <span className="spacer" />
          {onStop && (
            <button type="button" className="button" onClick={() => task.run(onStop)}>
              <Square className="filled" /> {t.chat.stop}
            </button>
          )}
          <button
            type="submit"
            className="button primary send"
            aria-label={t.chat.send}
            title={t.chat.send}
            disabled={!ready}
          >
            {task.busy ? <Spinner /> : <ArrowUp />}
          </button>
        </div>
      </div>
      {interrupts && hasContent && <p className="muted small">{t.chat.interrupts}</p>}
      {attachments.items.length > 0 && refusesFiles && (
        <Notice tone="warning">{explain({ code: "cannot_read_files", params: { agent: target.agent } })}</Notice>
      )}
    </form>
  );
  return (
    <>
      {form}
      {confirming && (
        <Confirm
          title={t.chat.interruptTitle}
          text={t.chat.interruptText}
          action={t.chat.interruptAction}
          onConfirm={submit}
          onClose={() => setConfirming(false)}
        >
          {atStake && <Notice tone="warning">{atStake}</Notice>}
        </Confirm>
      )}
    </>
  );
}

export function Attached({ attachments: { items, remove } }: { attachments: Attachments }) {
  if (items.length === 0) return null;
  const errors = items.flatMap(({ name, error }) => (error ? `${name}: ${error}` : []));
  return (
    <>
      <div className="chips">
        {items.map((item) => (
          <span key={item.id} className={item.error ? "chip danger" : "chip"}>
            {item.stored || item.error ? <FileText /> : <Spinner label={t.chat.uploading} />}
            <span className="truncate">{item.name}</span>
            <IconButton icon={X} label={t.remove(item.name)} onClick={() => remove([item])} />
          </span>
        ))}
      </div>
      {errors.length > 0 && (
        <Notice tone="danger" details={errors}>
          {t.chat.uploadFailed}
        </Notice>
      )}
    </>
  );
}
