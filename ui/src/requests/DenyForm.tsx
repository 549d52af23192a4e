import type { Verdict } from "../api/journal";
import { Field, Form, Submit } from "../components/forms";
import { t } from "../i18n";

export function ReasonField() {
  return (
    <Field label={t.optional(t.requests.reason)} hint={t.requests.reasonHint}>
      <input name="text" autoFocus autoComplete="off" />
    </Field>
  );
}

export function DenyForm({
  onDeny,
  onCancel,
}: {
  onDeny: (verdict: Verdict) => Promise<unknown>;
  onCancel: () => void;
}) {
  return (
    <Form onSubmit={({ text }) => onDeny({ decision: "deny", text })}>
      <ReasonField />
      <Submit danger onCancel={onCancel}>
        {t.requests.deny}
      </Submit>
    </Form>
  );
}
