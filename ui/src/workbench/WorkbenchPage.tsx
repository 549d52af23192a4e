import { Wrench } from "lucide-react";
import { useState } from "react";
import useSWR from "swr";
import { Link, useLocation, useSearchParams } from "wouter";
import { at, query, send, useApi } from "../api/client";
import { parseJson, printJson } from "../api/json";
import { Empty, ErrorNotice, Loaded, Notice } from "../components/feedback";
import { Field } from "../components/forms";
import { Page, Section } from "../components/Page";
import { useKept } from "../components/useKept";
import { useSettled } from "../components/useSettled";
import { CaseList } from "../evals/CaseList";
import { t } from "../i18n";
import { count } from "../i18n/format";
import {
  changesIn,
  editsOf,
  keptAs,
  withEdits,
  type Bench,
  type Edit,
  type Entry,
  type Lint,
  type Tool,
} from "./draft";
import { DraftBar } from "./DraftBar";
import { Measurement } from "./Measurement";
import { ToolEditor } from "./ToolEditor";
import { useMeasuring } from "./useMeasuring";

/** The page on which an agent's tools are reworded, and the effect is measured. */
export function WorkbenchPage({ agent, tool }: { agent: string; tool?: string }) {
  const loaded = useApi<Bench>(at`/workbench/${agent}`);
  return (
    <Page title={t.workbench.title} text={t.workbench.text} back={{ href: at`/agents/${agent}/tools`, label: agent }}>
      <Loaded from={loaded}>
        {(bench) => <Workbench agent={agent} name={tool} bench={bench} onChanged={loaded.mutate} />}
      </Loaded>
    </Page>
  );
}

/** Lints the draft once the typing has paused, and again when the files have changed. */
function useLint(agent: string, tool: Tool | undefined, edits: Edit[]) {
  const body = useSettled(printJson({ edits }));
  const address = at`/workbench/${agent}/lint` + query({ tool: tool?.name });
  return useSWR<Lint, Error>([address, body, tool], () => send<Lint>("POST", address, parseJson<object>(body)), {
    keepPreviousData: true,
    dedupingInterval: 0,
  });
}

const noDraft: Entry[] = [];

interface Props {
  agent: string;
  name?: string;
  bench: Bench;
  onChanged: () => Promise<unknown>;
}

function Workbench({ agent, name, bench: { tools, missing, problem }, onChanged }: Props) {
  const [draft, setDraft] = useKept(keptAs(agent), noDraft, "browser");
  const [kept, setKept] = useState<string>();
  const tool = name ? tools.find((other) => other.name === name) : (tools.find((other) => other.file) ?? tools[0]);
  const changes = changesIn(draft, tools);
  const edits = editsOf(changes);
  const lint = useLint(agent, tool, edits);
  const measuring = useMeasuring(agent, edits);
  const hasErrors = changes.some((entry) => entry.problem ?? lint.data?.tools[entry.tool]?.errors);
  const blocked = hasErrors || (changes.length > 0 && !!lint.data?.mistakes.length);
  const onKept = async (files: string[]) => {
    measuring.noteKept();
    await onChanged();
    setDraft(() => noDraft);
    setKept(files.join(", "));
  };
  const onDropped = () => {
    setDraft(() => noDraft);
    measuring.forgetDraft();
  };
  if (kept && changes.length > 0) setKept(undefined);
  return (
    <>
      {problem && (
        <Notice tone="warning" details={[problem]}>
          {t.agents.cannotRun}
        </Notice>
      )}
      {missing && (
        <Notice tone="warning" details={missing}>
          {t.workbench.missing}
        </Notice>
      )}
      <div className="columns workbench">
        <Section title={t.workbench.definition} actions={tool && <Tokens lint={lint.data} tool={tool} />}>
          <ToolChoice {...{ agent, tools, tool, changes }} lint={lint.data} />
          <ErrorNotice error={lint.error} />
          {name && !tool && <Notice tone="warning">{t.workbench.noSuchTool(name)}</Notice>}
          {tool && <ToolEditor key={tool.name} tool={tool} draft={draft} lint={lint.data} onDraft={setDraft} />}
        </Section>
        <div className="stack loose">
          <Measurement
            measuring={measuring}
            blocked={blocked}
            drafting={changes.length > 0}
            onProposal={(proposed) => setDraft((now) => withEdits(now, proposed))}
          />
          {measuring.suites && (
            <div className="case-list">
              <CaseList
                key={measuring.suiteName}
                suite={measuring.suiteName}
                exists={!!measuring.suite}
                agent={agent}
                tool={name && !tool?.fixed ? tool?.name : undefined}
                onChanged={measuring.noteChangedCases}
              />
            </div>
          )}
        </div>
      </div>
      {changes.length > 0 && (
        <DraftBar
          {...{ agent, changes, blocked, measuring, onKept, onDropped, onChanged }}
          lint={lint.data}
          onDraft={setDraft}
        />
      )}
      {kept && (
        <div className="save-bar">
          <Notice tone="success">{t.workbench.kept(kept)}</Notice>
        </div>
      )}
    </>
  );
}

function Tokens({ lint, tool }: { lint: Lint | undefined; tool: Tool }) {
  const counts = lint?.tools[tool.name];
  return (
    <span className="muted small" role="status">
      {counts && t.workbench.tokens(count(counts.tokens), counts.added_tokens)}
    </span>
  );
}

interface ChoiceProps {
  agent: string;
  tools: Tool[];
  tool: Tool | undefined;
  changes: Entry[];
  lint: Lint | undefined;
}

function ToolChoice({ agent, tools, tool, changes, lint }: ChoiceProps) {
  const [, navigate] = useLocation();
  const [search] = useSearchParams();
  if (tools.length === 0) {
    return (
      <Empty icon={Wrench} title={t.tools.none}>
        <Link href={at`/agents/${agent}/tools`}>{t.workbench.switchOn}</Link>
      </Empty>
    );
  }
  const edited = new Set(changes.map((entry) => entry.tool));
  const label = ({ name }: Tool) => {
    const { errors = 0, warnings = 0 } = lint?.tools[name] ?? {};
    const notes = [
      edited.has(name) && t.workbench.edited,
      errors + warnings > 0 && t.workbench.findings(errors + warnings),
    ];
    return [name, ...notes].filter(Boolean).join(" · ");
  };
  const choose = (name: string) =>
    navigate(at`/workbench/${agent}/${name}` + query({ suite: search.get("suite") ?? "" }));
  return (
    <Field label={t.workbench.tool}>
      <select value={tool?.name ?? ""} onChange={(event) => choose(event.target.value)}>
        {!tool && <option value="">{t.choose}</option>}
        {tools.map((other) => (
          <option key={other.name} value={other.name}>
            {label(other)}
          </option>
        ))}
      </select>
    </Field>
  );
}
