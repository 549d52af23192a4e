import { Plus, X } from "lucide-react";
import type { ChangeEvent } from "react";
import type { Schema } from "../api/journal";
import { parseJson, printJson, type JsonObject } from "../api/json";
import { t } from "../i18n";
import { DateInput } from "./DateInput";
import { Field } from "./forms";
import { IconButton } from "./IconButton";
import { formFields, type Drafts, type FormField, type ItemDraft } from "./schemaValues";

interface Props {
  schema: Schema;
  given: JsonObject;
  drafts: Drafts;
  onChange: (drafts: Drafts) => void;
}

/** The controls for an object's JSON Schema. The server checks what is filled in. */
export function SchemaFields({ schema, given, drafts, onChange }: Props) {
  return formFields(schema, given).map((field) => (
    <SchemaField
      key={field.name}
      field={field}
      draft={Object.hasOwn(drafts, field.name) ? drafts[field.name]! : field.initial}
      onChange={(draft) => onChange({ ...drafts, [field.name]: draft })}
    />
  ));
}

interface FieldProps {
  field: FormField;
  draft: string;
  onChange: (draft: string) => void;
}

function SchemaField({ field, draft, onChange }: FieldProps) {
  const label = field.required ? field.label : t.optional(field.label);
  if (field.control === "items") return <Items {...{ field, draft, onChange, label }} />;
  if (field.control === "choices") return <Choices {...{ field, draft, onChange, label }} />;
  return (
    <Field label={label} hint={field.schema.description}>
      {control({ field, draft, onChange })}
    </Field>
  );
}

function control({ field, draft, onChange }: FieldProps) {
  const common = {
    value: draft,
    required: field.required,
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>) =>
      onChange(event.target.value),
  };
  switch (field.control) {
    case "choice":
      return (
        <select {...common}>
          <option value="">{t.choose}</option>
          {field.options.map(({ value, label }) => (
            <option key={printJson(value)} value={printJson(value)}>
              {label}
            </option>
          ))}
        </select>
      );
    case "json":
      return <textarea {...common} className="mono" rows={3} spellCheck={false} placeholder="JSON" />;
    case "text":
      return <textarea {...common} rows={1} />; // an input would drop line breaks
    case "number":
      return <input {...common} inputMode={draft.startsWith("-") ? "text" : "decimal"} autoComplete="off" />;
    case "date":
    case "moment":
      return <DateInput {...common} withTime={field.control === "moment"} onPick={onChange} />;
    default:
      return <input {...common} type={field.control} />;
  }
}

function Choices({ field, draft, onChange, label }: FieldProps & { label: string }) {
  const chosen = [parseJson(draft || "[]") ?? []].flat().map((value) => printJson(value));
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      {field.options.map((option) => {
        const json = printJson(option.value);
        const toggled = chosen.includes(json) ? chosen.filter((other) => other !== json) : [...chosen, json];
        return (
          <label key={json} className="check">
            <input type="checkbox" checked={chosen.includes(json)} onChange={() => onChange(`[${toggled.join()}]`)} />
            {option.label}
          </label>
        );
      })}
      {field.schema.description && <small>{field.schema.description}</small>}
    </fieldset>
  );
}

function Items({ field, draft, onChange, label }: FieldProps & { label: string }) {
  const items = JSON.parse(draft) as ItemDraft[];
  const set = (next: ItemDraft[]) => onChange(JSON.stringify(next));
  const schema = field.schema.items ?? {};
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      {items.map((item, i) => (
        <div key={i} className="row">
          <div className="list-item" role="group" aria-label={`${field.label} ${i + 1}`}>
            <SchemaFields
              schema={schema}
              given={field.items[item.from ?? -1] ?? {}}
              drafts={item.drafts}
              onChange={(drafts) => set(items.with(i, { ...item, drafts }))}
            />
          </div>
          <IconButton icon={X} label={t.remove(`${field.label} ${i + 1}`)} onClick={() => set(items.toSpliced(i, 1))} />
        </div>
      ))}
      {schema.properties && (
        <div className="actions">
          <button type="button" className="button" onClick={() => set([...items, { drafts: {} }])}>
            <Plus /> {t.add}
          </button>
        </div>
      )}
    </fieldset>
  );
}
