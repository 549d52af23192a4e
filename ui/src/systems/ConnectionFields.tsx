import { useId, type ReactNode } from "react";
import { Upload, X } from "lucide-react";
import { FilePicker } from "../components/DropZone";
import { ErrorNotice } from "../components/feedback";
import { Field, Toggle } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { spellAsName } from "../components/names";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { kindIcons, type Connection, type Kind } from "./systems";

/** What has been typed for one kind of system. It holds secrets, and so is kept only in memory. */
export type Typed = Partial<Omit<Connection, "kind">> & { fileName?: string };

interface Props {
  typed: Typed;
  onChange: (changed: Typed) => void;
}

type TextName = "name" | "url" | "username" | "secret" | "base_url" | "header" | "send_url" | "from";

interface TextProps extends Props {
  name: TextName;
  label: string;
  hint?: string;
  example?: string;
  required?: boolean;
}

function Text({ typed, onChange, name, label, hint, example, required }: TextProps) {
  const isSecret = name === "secret";
  return (
    <Field label={label} hint={hint}>
      <input
        type={isSecret ? "password" : "text"}
        value={typed[name] ?? ""}
        placeholder={example}
        required={required}
        autoComplete={isSecret ? "new-password" : "off"}
        autoCapitalize="off"
        spellCheck={false}
        onChange={({ target }) =>
          onChange({ [name]: name === "name" ? spellAsName(target, { small: true }) : target.value })
        }
      />
    </Field>
  );
}

export function KindChoice({ kind, onChange }: { kind: Kind; onChange: (kind: Kind) => void }) {
  const group = useId();
  return (
    <div className="kinds" role="radiogroup" aria-label={t.systems.kind}>
      {Object.entries(kindIcons).map(([name, Icon]) => (
        <label key={name} className="kind">
          <input type="radio" name={group} checked={name === kind} onChange={() => onChange(name as Kind)} />
          <strong>
            <Icon /> {t.systems.kinds[name as Kind].title}
          </strong>
          <small>{t.systems.kinds[name as Kind].text}</small>
        </label>
      ))}
    </div>
  );
}

const fieldsByKind: Record<Kind, (props: Props) => ReactNode> = {
  database: DatabaseFields,
  api: ApiFields,
  mailbox: MailboxFields,
  mcp: ServerFields,
};

export function ConnectionFields({ kind, ...props }: Props & { kind: Kind }) {
  const Fields = fieldsByKind[kind];
  return (
    <>
      <Text {...props} name="name" label={t.systems.name} hint={t.systems.nameHint} required />
      <Fields {...props} />
      {kind !== "database" && (
        <Toggle
          label={t.systems.personal}
          hint={t.systems.personalHint}
          checked={props.typed.personal ?? false}
          onChange={(personal) => props.onChange({ personal })}
        />
      )}
    </>
  );
}

/** The fields for the new address of a system that exists. */
export function AddressFields({ type, hasSecret, ...props }: Props & { type: string; hasSecret: boolean }) {
  if (type === "sql") return <DatabaseFields {...props} />;
  const isMail = type === "imap" || type === "smtp";
  return (
    <>
      <Text
        {...props}
        name="url"
        label={t.systems.address}
        hint={isMail ? undefined : t.systems.wholeAddress}
        required
      />
      {isMail && <Login {...props} />}
      {!isMail && hasSecret && (
        <Text {...props} name="secret" label={t.systems.secret} hint={t.systems.secretHint} required />
      )}
    </>
  );
}

function Login({ userHint, ...props }: Props & { userHint?: string }) {
  return (
    <div className="field-pair">
      <Text {...props} name="username" label={t.systems.user} hint={userHint} />
      <Text {...props} name="secret" label={t.systems.password} hint={t.systems.secretHint} />
    </div>
  );
}

function Key(props: Props) {
  return (
    <div className="field-pair">
      <Text {...props} name="secret" label={t.optional(t.systems.token)} hint={t.systems.secretHint} />
      <Text {...props} name="header" label={t.optional(t.systems.header)} hint={t.systems.headerHint} />
    </div>
  );
}

function DatabaseFields(props: Props) {
  const example = "postgres://db.example.com:5432/shop";
  return (
    <>
      <Text {...props} name="url" label={t.systems.address} hint={t.systems.databaseHint} example={example} required />
      <Login {...props} userHint={t.systems.readerHint} />
      <Toggle
        label={t.systems.trustNetwork}
        hint={t.systems.trustNetworkHint}
        checked={props.typed.trust_network ?? false}
        onChange={(on) => props.onChange({ trust_network: on })}
      />
    </>
  );
}

function ApiFields(props: Props) {
  return (
    <>
      <Description {...props} />
      <Text {...props} name="base_url" label={t.optional(t.systems.baseUrl)} hint={t.systems.baseUrlHint} />
      <Key {...props} />
      <Text {...props} name="username" label={t.optional(t.systems.user)} hint={t.systems.apiUserHint} />
    </>
  );
}

const maxDescriptionMiB = 16;

/** An API's description, by its address or as a file. */
function Description({ typed, onChange }: Props) {
  const task = useTask();
  const take = async (file: File) => {
    if (file.size > maxDescriptionMiB * 2 ** 20) throw new Error(t.systems.fileTooLarge(maxDescriptionMiB));
    onChange({ document: await file.text(), fileName: file.name });
  };
  if (typed.document) {
    const forget = () => onChange({ document: undefined, fileName: undefined });
    return (
      <div>
        <span className="chip">
          <span className="truncate">{typed.fileName}</span>
          <IconButton icon={X} label={t.remove(typed.fileName ?? "")} onClick={forget} />
        </span>
      </div>
    );
  }
  const example = "https://api.example.com/openapi.json";
  return (
    <div className="stack tight">
      <Text typed={typed} onChange={onChange} name="url" label={t.systems.descriptionUrl} example={example} required />
      <div>
        <FilePicker
          onFiles={([file]) => file && task.run(() => take(file))}
          button={(open) => (
            <button type="button" className="button" onClick={open}>
              <Upload /> {t.systems.upload}
            </button>
          )}
        />
      </div>
      <ErrorNotice error={task.error} />
    </div>
  );
}

function MailboxFields(props: Props) {
  return (
    <>
      <Text
        {...props}
        name="url"
        label={t.systems.imap}
        hint={t.systems.imapHint}
        example="imap.example.com"
        required
      />
      <Login {...props} />
      <div className="field-pair">
        <Text {...props} name="send_url" label={t.optional(t.systems.smtp)} hint={t.systems.smtpHint} />
        <Text {...props} name="from" label={t.optional(t.systems.sender)} hint={t.systems.senderHint} />
      </div>
    </>
  );
}

function ServerFields(props: Props) {
  const example = "https://mcp.example.com/mcp";
  return (
    <>
      <Text {...props} name="url" label={t.systems.address} hint={t.systems.serverHint} example={example} required />
      <Key {...props} />
    </>
  );
}
