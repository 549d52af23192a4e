import { Plus, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { at, useApi } from "../api/client";
import { plain } from "../api/json";
import { ChangeDialog, type ChangeRequest } from "../changes/ChangeDialog";
import { Dialog } from "../components/Dialog";
import { ErrorNotice, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import type { Bench, Tool } from "../workbench/draft";
import { CaseFiles } from "./CaseFiles";
import { formOf, newCall, parametersOf, shownArgument, writtenCase, type CallForm, type CaseForm } from "./caseForm";
import type { WrittenCase } from "./evals";
import { useCaseDraft } from "./useCaseDraft";
import { objectIn } from "./values";

interface Props {
  suite: string;
  /** A suite of a workflow has none, and its cases are edited as text. */
  agent: string;
  /** Without it, the case is a new one. */
  edited?: WrittenCase;
  /** The tool that a new case expects at first. Without it, the case checks the answer. */
  tool?: string;
  /** Reads the suite again. */
  reload: () => Promise<WrittenCase[]>;
  onSaved: () => unknown;
  onClose: () => void;
}

export function CaseDialog({ suite, agent, edited, tool = "", reload, onSaved, onClose }: Props) {
  const tools = useApi<Bench>(agent ? at`/workbench/${agent}` : null).data?.tools ?? [];
  const written = objectIn(edited?.value);
  const [first] = useState<CaseForm>(
    edited ? formOf(written) : { ...formOf({}), expects: tool ? "calls" : "any", calls: [newCall(tool)] },
  );
  const draft = useCaseDraft(suite, edited);
  const { form = first, text = agent ? undefined : (edited?.text ?? ""), uploads } = draft;
  const setForm = (form: CaseForm) => draft.change({ form });
  const setText = (text: string) => draft.change({ text });
  const discard = () => {
    draft.discard();
    onClose();
  };
  const [request, setRequest] = useState<ChangeRequest>();
  // The case that saving replaces. After a conflict, it is what the colleague has made of it.
  const [replaced, setReplaced] = useState(edited);
  const unshown = Object.keys(written).filter((key) => !["ask", "attachments", "calls", "answer"].includes(key));
  const switching = useTask();
  const title = edited ? t.workbench.editCase : t.workbench.addCase;
  const asText = () => text ?? (edited && form === first ? edited.text : writtenCase(written, form, tools));
  const review = () => {
    if (uploads.items.some((item) => !item.stored)) throw new Error(t.workbench.uploadsOpen);
    const content = { text: asText(), uploads: uploads.items.map((item) => item.stored?.id) };
    const body = replaced ? { before: replaced.text, ...content } : { agent, ...content };
    setRequest({ method: replaced ? "PATCH" : "POST", path: at`/evals/suites/${suite}/cases`, body });
  };
  if (request) {
    const saved = async () => {
      await onSaved();
      discard();
    };
    const conflict = async () => setReplaced((await reload()).find(({ name }) => name === edited?.name));
    return (
      <ChangeDialog
        title={title}
        request={request}
        onSaved={saved}
        onConflict={edited && conflict}
        onClose={() => setRequest(undefined)}
      />
    );
  }
  return (
    <Dialog title={title} onClose={onClose} wide>
      <Form onSubmit={() => Promise.resolve().then(review)}>
        {draft.isResumed && <Notice tone="info">{t.workbench.caseResumed}</Notice>}
        {replaced?.text !== draft.base && (
          <Notice tone="warning">{replaced ? t.workbench.caseChanged : t.workbench.caseGone}</Notice>
        )}
        {text === undefined ? (
          <>
            <CaseFields form={form} tools={tools} isNew={!edited} onChange={setForm}>
              <CaseFiles
                paths={form.attachments}
                onPaths={(attachments) => setForm({ ...form, attachments })}
                uploads={uploads}
              />
            </CaseFields>
            {unshown.length > 0 && <p className="muted small">{t.workbench.unshown(unshown.join(", "))}</p>}
            <ErrorNotice error={switching.error} />
            <div>
              <button
                type="button"
                className="link"
                onClick={() => switching.run(() => Promise.resolve(setText(asText())))}
              >
                {t.workbench.asText}
              </button>
            </div>
          </>
        ) : (
          <Field label={t.workbench.caseText} hint={t.workbench.caseTextHint}>
            <textarea
              className="mono"
              rows={8}
              required
              spellCheck={false}
              value={text}
              onChange={(e) => setText(e.target.value)}
            />
          </Field>
        )}
        {text !== undefined && <CaseFiles paths={[]} onPaths={() => {}} uploads={uploads} />}
        <Submit onCancel={discard} cancelLabel={t.workbench.discardCase}>
          {t.workbench.review}
        </Submit>
      </Form>
    </Dialog>
  );
}

interface FieldsProps {
  form: CaseForm;
  tools: Tool[];
  isNew: boolean;
  onChange: (form: CaseForm) => void;
  /** What comes with the message. */
  children: ReactNode;
}

function CaseFields({ form, tools, isNew, onChange, children }: FieldsProps) {
  // A case must check something. An older one may do so with keys that the form does not show.
  const needsAnswer = isNew && form.expects === "any" && !form.judge.trim();
  const text = (key: "ask" | "contains" | "judge") => ({
    rows: 1,
    value: form[key],
    onChange: (event: { target: { value: string } }) => onChange({ ...form, [key]: event.target.value }),
  });
  const setCalls = (calls: CallForm[]) => onChange({ ...form, calls, expects: calls.length > 0 ? "calls" : "none" });
  const expect = (expects: CaseForm["expects"]) =>
    onChange({ ...form, expects, calls: form.calls.length > 0 ? form.calls : [newCall("")] });
  return (
    <>
      <Field label={t.workbench.message} hint={t.workbench.messageHint}>
        <textarea required={isNew} {...text("ask")} />
      </Field>
      {children}
      <Field label={t.workbench.expects}>
        <select value={form.expects} onChange={(event) => expect(event.target.value as CaseForm["expects"])}>
          {Object.entries(t.workbench.expectations).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </Field>
      {form.expects === "calls" && (
        <>
          {form.calls.map((call, i) => (
            <div key={i} className="row">
              <div className="list-item expected-call" role="group" aria-label={t.workbench.call(i + 1)}>
                <CallFields call={call} tools={tools} onChange={(next) => setCalls(form.calls.with(i, next))} />
              </div>
              <IconButton
                icon={X}
                label={t.remove(t.workbench.call(i + 1))}
                onClick={() => setCalls(form.calls.toSpliced(i, 1))}
              />
            </div>
          ))}
          <div className="actions">
            <button type="button" className="button" onClick={() => setCalls([...form.calls, newCall("")])}>
              <Plus /> {t.workbench.addCall}
            </button>
          </div>
        </>
      )}
      <Field
        label={needsAnswer ? t.workbench.contains : t.optional(t.workbench.contains)}
        hint={t.workbench.containsHint}
      >
        <textarea required={needsAnswer} {...text("contains")} />
      </Field>
      <Field label={t.optional(t.workbench.judge)} hint={t.workbench.judgeHint}>
        <textarea {...text("judge")} />
      </Field>
    </>
  );
}

function CallFields({ call, tools, onChange }: { call: CallForm; tools: Tool[]; onChange: (call: CallForm) => void }) {
  const tool = tools.find(({ name }) => name === call.tool);
  const parameters = parametersOf(tool);
  const hint = (name: string) =>
    tool?.fixed === "free_query" ? t.workbench.anyQuery : plain(objectIn(parameters[name]).description ?? "");
  const names = new Set([...Object.keys(parameters), ...Object.keys(objectIn(call.written.input))]);
  return (
    <>
      <Field label={t.workbench.tool}>
        <select required value={call.tool} onChange={(event) => onChange(newCall(event.target.value))}>
          <option value="">{t.choose}</option>
          {[...new Set([...tools.map(({ name }) => name), call.tool])].filter(Boolean).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      {[...names].map((name) => (
        <Field key={name} label={name} hint={hint(name)}>
          <input
            autoComplete="off"
            placeholder={t.workbench.anyValue}
            value={shownArgument(call, name, objectIn(parameters[name]))}
            onChange={(event) => onChange({ ...call, typed: { ...call.typed, [name]: event.target.value } })}
          />
        </Field>
      ))}
    </>
  );
}
