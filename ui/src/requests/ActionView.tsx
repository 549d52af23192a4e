import { UserRound } from "lucide-react";
import type { Action } from "../api/journal";
import { parseJson, printJson, type Json } from "../api/json";
import type { Schemas } from "../api/schema";
import { Code } from "../components/Code";
import { unmasked } from "../components/text";
import { Value } from "../components/Value";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { readable } from "../i18n/format";
import { MailBody } from "./MailBody";

const parameterLabel = (name: string) =>
  name
    .replace(/^lookup\./, "")
    .split(".")
    .map(readable)
    .join(" › ");

/** One of an action's fields in the reader's language. */
export function fieldInWords({ name, value, key = "", reason }: Schemas["Field"], action: Action) {
  return {
    label: t.requests.labels[key] ?? (action.code ? parameterLabel(name) : name),
    text: explain(reason) ?? value,
  };
}

/** The list or object that a text holds as JSON, such as the body of an HTTP request. */
export function structureOf(text: string | undefined): Json | undefined {
  if (!text || !/^[[{]/.test(text)) return undefined;
  try {
    const value = parseJson(text);
    // Parsing drops a repeated key, and all that is sent must be shown.
    const isWhole = printJson(value).split('":').length === text.split('":').length;
    return isWhole ? value : undefined;
  } catch {
    return undefined;
  }
}

/** What a call would do, in full: an approval is bound to all of it. A tool that does not say shows its arguments. */
export function ActionView({ action, input }: { action: Action | undefined; input: Json }) {
  if (!action?.fields?.length && !action?.body) {
    return (
      <div className="action">
        <Value value={input} />
        <ActsAs action={action} />
      </div>
    );
  }
  return (
    <div className="action">
      {action.fields && (
        <dl className="fields">
          {action.fields.map((field, i) => (
            <ActionField key={i} {...fieldInWords(field, action)} />
          ))}
        </dl>
      )}
      <Body action={action} />
      <ActsAs action={action} />
    </div>
  );
}

/** Names the personal account with which a call is made: the asker's, whoever approves it. */
export function ActsAs({ action }: { action: Action | undefined }) {
  if (!action?.account) return null;
  const { name, connection, unnamed } = action.account;
  return (
    <p className="standing acts-as">
      <UserRound />{" "}
      <span>{unnamed ? t.connections.actsWithToken(name, connection) : t.connections.actsAs(name, connection)}</span>
    </p>
  );
}

function ActionField({ label, text }: { label: string; text: string }) {
  const structure = structureOf(text);
  return (
    <div className={structure ? "stacked" : undefined}>
      <dt>{label}</dt>
      <dd className="verbatim">{structure ? <Value value={structure} /> : text}</dd>
    </div>
  );
}

function Body({ action: { body, html, code, fields } }: { action: Action }) {
  if (!body) return null;
  if (html) {
    return (
      <>
        <MailBody html={html} />
        <details>
          <summary>{t.requests.textPart}</summary>
          <p className="verbatim">{body}</p>
        </details>
      </>
    );
  }
  if (code) {
    return (
      <details open={!fields?.length}>
        <summary>{t.requests.statement}</summary>
        <Code text={unmasked(body)} wrap />
      </details>
    );
  }
  const structure = structureOf(body);
  return <div className="action-body verbatim">{structure ? <Value value={structure} /> : body}</div>;
}
