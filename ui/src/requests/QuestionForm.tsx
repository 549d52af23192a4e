import { useState } from "react";
import { ErrorNotice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { SchemaFields } from "../components/SchemaFields";
import { defaultsOf, filledIn, type Drafts } from "../components/schemaValues";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { DecideButton } from "./DecideButton";
import type { ControlProps } from "./decide";

export function QuestionForm({ request, onVerdict }: ControlProps) {
  const { form, choices = [], other } = request.question ?? {};
  const [drafts, setDrafts] = useState<Drafts>({});
  const task = useTask();
  const decline = () => task.run(() => onVerdict({ decision: "deny" }));
  const submit = (
    <Submit onCancel={decline} cancelLabel={t.requests.decline}>
      {t.requests.answer}
    </Submit>
  );
  if (form) {
    return (
      <Form onSubmit={async () => onVerdict({ decision: "answer", value: filledIn(form, defaultsOf(form), drafts) })}>
        <SchemaFields schema={form} given={defaultsOf(form)} drafts={drafts} onChange={setDrafts} />
        <ErrorNotice error={task.error} />
        {submit}
      </Form>
    );
  }
  return (
    <>
      {choices.length > 0 && (
        <div className="choices">
          {choices.map((text, i) => (
            <DecideButton key={i} task={task} className="choice" decide={() => onVerdict({ decision: "answer", text })}>
              {text}
            </DecideButton>
          ))}
        </div>
      )}
      <ErrorNotice error={task.error} />
      {choices.length === 0 || other ? (
        <Form onSubmit={({ text }) => onVerdict({ decision: "answer", text })}>
          <Field label={choices.length ? t.requests.otherAnswer : t.requests.yourAnswer}>
            <textarea name="text" rows={1} required />
          </Field>
          {submit}
        </Form>
      ) : (
        <div className="actions">
          <button type="button" className="button quiet" onClick={decline}>
            {t.requests.decline}
          </button>
        </div>
      )}
    </>
  );
}
