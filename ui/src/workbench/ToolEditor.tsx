import { Undo2 } from "lucide-react";
import { createContext, use, useEffect, useId, useRef, useState } from "react";
import { useSearchParams } from "wouter";
import { printJson } from "../api/json";
import { Code } from "../components/Code";
import { Badge, Notice } from "../components/feedback";
import { useShown } from "../components/useShown";
import { objectIn, typesOf } from "../evals/values";
import { t } from "../i18n";
import { keyOf, parametersBelow, partOf, shown, valueAt, without, withTyped } from "./draft";
import type { Entry, Finding, Lint, Parameter, Tool } from "./draft";

interface Props {
  tool: Tool;
  draft: Entry[];
  lint: Lint | undefined;
  onDraft: (update: (draft: Entry[]) => Entry[]) => void;
}

const Editing = createContext<Props>(null!);

const pointerTo = (path: string[]) => path.map((key) => "/" + key.replaceAll("~", "~0").replaceAll("/", "~1")).join("");

export function ToolEditor(props: Props) {
  const { tool, lint } = props;
  const { description, input_schema, agents } = tool.wording;
  const all = parametersBelow(objectIn(input_schema));
  const [parameters, more] = useShown(tool.fixed ? [] : all, 30);
  const wanted = useSearchParams()[0].get("edit");
  const editable = !!tool.file;

  // Each finding goes to the innermost field that holds its part. The others stand on top.
  const fields = editable ? ["/description", "/input_examples", ...parameters.map(({ path }) => pointerTo(path))] : [];
  const findings = lint?.findings.filter((finding) => finding.tool === tool.name) ?? [];
  const byField = Map.groupBy(findings, ({ path }) => fields.findLast((field) => `${path}/`.startsWith(`${field}/`)));
  return (
    <Editing value={props}>
      {tool.fixed && <Notice tone="neutral">{t.workbench.fixed[tool.fixed]}</Notice>}
      <Findings findings={byField.get(undefined)} />
      {editable ? (
        <>
          <Part
            path={["description"]}
            label={t.workbench.description}
            hint={tool.fixed === "free_query" ? t.workbench.meaningHint : t.workbench.descriptionHint}
            focus={wanted === "description"}
            rows={4}
          />
          <Findings findings={byField.get("/description")} />
          {tool.added && (
            <details>
              <summary>{t.workbench.added}</summary>
              <Code text={tool.added} wrap />
            </details>
          )}
          {parameters.map((parameter) => (
            <ParameterEditor
              key={pointerTo(parameter.path)}
              parameter={parameter}
              findings={byField.get(pointerTo(parameter.path))}
              focus={wanted === `.${parameter.name}`}
            />
          ))}
          {more}
          <Part
            path={["input_examples"]}
            label={t.workbench.examples}
            hint={t.workbench.examplesHint}
            placeholder={exampleOf(all)}
            mono
          />
          <Findings findings={byField.get("/input_examples")} />
          <p className="muted small">{t.workbench.writtenIn(tool.file!)}</p>
        </>
      ) : (
        <>
          {Object.keys(agents ?? {}).map((name) => (
            <Part key={name} path={["agents", name]} label={t.workbench.agentDescription(name)} rows={2} />
          ))}
          <p className="verbatim">{description}</p>
          <Code text={printJson(input_schema, 2)} />
        </>
      )}
    </Editing>
  );
}

/** The shape of an example, for an empty field. */
function exampleOf(parameters: Parameter[]): string {
  const top = parameters.filter(({ path }) => path.length === 3 && path[1] === "properties").slice(0, 3);
  return `{${top.map(({ name, schema }) => `${printJson(name)}: ${typesOf(schema)[0] === "string" ? '"…"' : "…"}`).join(", ")}}`;
}

function Findings({ findings = [] }: { findings?: Finding[] }) {
  return (
    <ul className="findings">
      {findings.map(({ severity, message, fix, rule }, i) => (
        <li key={i} className={severity === "error" ? "danger" : "warning"} title={rule}>
          {message} <span className="muted">{fix}</span>
        </li>
      ))}
    </ul>
  );
}

const constraintsByType: Partial<Record<string, (keyof typeof t.workbench.constraints)[]>> = {
  string: ["enum", "pattern", "format", "minLength", "maxLength"],
  number: ["enum", "minimum", "maximum"],
  integer: ["enum", "minimum", "maximum"],
  array: ["minItems", "maxItems"],
};

function ParameterEditor({
  parameter,
  findings,
  focus,
}: {
  parameter: Parameter;
  findings?: Finding[];
  focus: boolean;
}) {
  const { tool, draft } = use(Editing);
  const { name, path, schema, required } = parameter;
  const types = typesOf(schema);
  const constraints = [...new Set(types.flatMap((type) => constraintsByType[type] ?? []))];
  const parts = constraints.map((keyword) => ({ keyword, ...partOf(draft, tool, [...path, keyword]) }));
  const [open, setOpen] = useState(parts.some((part) => part.change));
  const given = parts.filter((part) => part.text).map((part) => t.workbench.constraints[part.keyword]);
  return (
    <div className="card stack tight parameter" role="group" aria-label={name}>
      <div className="row">
        <strong className="mono truncate">{name}</strong>
        <span className="muted small spacer">{types.join(", ")}</span>
        {required && <Badge>{t.workbench.required}</Badge>}
      </div>
      <Part path={[...path, "description"]} label={t.workbench.description} focus={focus} />
      {parts.length > 0 && (
        <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>{t.workbench.limits(given)}</summary>
          {open && (
            <div className="constraints">
              {constraints.map((keyword) => (
                <Part
                  key={keyword}
                  path={[...path, keyword]}
                  label={t.workbench.constraints[keyword]}
                  hint={t.workbench.constraintHints[keyword]}
                  oneLine={keyword !== "enum"}
                  mono
                />
              ))}
            </div>
          )}
        </details>
      )}
      <Findings findings={findings} />
    </div>
  );
}

interface PartProps {
  path: string[];
  label: string;
  hint?: string;
  placeholder?: string;
  rows?: number;
  oneLine?: boolean;
  mono?: boolean;
  /** A link has led to this field. */
  focus?: boolean;
}

/** The field for one part of the tool, with what the file says if that differs. */
function Part({ path, label, hint, placeholder, rows = 1, oneLine, mono, focus }: PartProps) {
  const { tool, draft, lint, onDraft } = use(Editing);
  const id = useId();
  const field = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (focus) field.current?.querySelector("textarea")?.focus();
  }, [focus]);
  const { text, change } = partOf(draft, tool, path);
  const refusal =
    change && lint?.mistakes.find((mistake) => mistake.kind === "refused" && keyOf(mistake) === keyOf(change));
  const problem = change?.problem ?? refusal?.message;
  const saved = shown(tool, path, valueAt(tool, path));
  const control = {
    id,
    placeholder,
    value: text,
    className: mono ? "mono" : undefined,
    spellCheck: !mono,
    "aria-invalid": !!problem,
    "aria-describedby": `${id}-notes`,
    onChange: ({ target: { value } }: { target: { value: string } }) =>
      onDraft((now) => withTyped(now, tool, path, label, value)),
  };
  return (
    <div className={change ? "field part changed" : "field part"} ref={field}>
      <label htmlFor={id}>{label}</label>
      {change && (
        <button
          type="button"
          className="link undo"
          aria-label={t.workbench.undoNamed(label)}
          onClick={() => onDraft((now) => without(now, change))}
        >
          <Undo2 /> {t.workbench.undo}
        </button>
      )}
      {oneLine ? <input autoComplete="off" {...control} /> : <textarea rows={rows} {...control} />}
      <div id={`${id}-notes`}>
        {problem && <small className="call-error">{problem}</small>}
        {change && saved ? (
          <small className="verbatim">{t.workbench.saved(saved)}</small>
        ) : (
          hint && <small>{hint}</small>
        )}
      </div>
    </div>
  );
}
