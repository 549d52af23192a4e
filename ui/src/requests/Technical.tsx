import { t } from "../i18n";

/** Words that were written for the model or an engineer. They are one click further. */
export function Technical({ text }: { text: string | undefined }) {
  if (!text) return null;
  return (
    <details className="technical">
      <summary>{t.requests.technical}</summary>
      <p className="verbatim small">{text}</p>
    </details>
  );
}
