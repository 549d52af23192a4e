import { SquarePen } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { ApiError, at, query, send, useApi } from "../api/client";
import { useSession, type Project } from "../api/session";
import { ErrorNotice, Loaded, Notice } from "../components/feedback";
import { Field, Toggle } from "../components/forms";
import { Page, Section, Tabs } from "../components/Page";
import { Unsaved, type SaveResult } from "../components/Unsaved";
import { useKept } from "../components/useKept";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { changesTo, type Agent, type Edits } from "./agent";
import { ToolsTab } from "./ToolsTab";

export function AgentPage({ name, tab }: { name: string; tab?: string }) {
  const address = at`/agents/${name}`;
  // Edits stay tied to the version on which they began, so that saving never overwrites a newer one.
  const loaded = useApi<Agent>(address, { revalidateOnFocus: false, revalidateOnReconnect: false });
  const [edits, update] = useKept<Edits>(`agent ${name} ${loaded.data?.version}`, {});
  const setEdits = (next: Edits) => update(() => next);
  const reset = async (saved?: Agent) => {
    await (saved ? loaded.mutate(saved, { revalidate: false }) : loaded.mutate());
    setEdits({});
  };
  const chat = (
    <Link href={"/" + query({ agent: name })} className="button">
      <SquarePen /> {t.nav.newChat}
    </Link>
  );
  return (
    <Page title={name} text={loaded.data?.description} back={{ href: "/agents", label: t.nav.agents }} actions={chat}>
      <Tabs
        label={t.agent}
        tabs={[
          { href: address, label: t.agents.general, current: tab !== "tools" },
          { href: `${address}/tools`, label: t.agents.tools, current: tab === "tools" },
        ]}
      />
      <Loaded from={loaded}>
        {(agent) => <Editor agent={agent} tab={tab} edits={edits} onEdits={setEdits} onReset={reset} />}
      </Loaded>
    </Page>
  );
}

interface EditorProps {
  agent: Agent;
  tab?: string;
  edits: Edits;
  onEdits: (edits: Edits) => void;
  onReset: (saved?: Agent) => Promise<void>;
}

function Editor({ agent, tab, edits, onEdits, onReset }: EditorProps) {
  const task = useTask();
  const [diff, setDiff] = useState<string>();
  const [saved, setSaved] = useState(false);
  const changes = changesTo(agent, edits);
  const changed = Object.keys(changes).length > 0;
  useUnloadWarning(changed);
  const save = async () => {
    const result = await send<Agent & SaveResult>("PATCH", at`/agents/${agent.name}`, {
      ...changes,
      version: agent.version,
    });
    setSaved(result.saved);
    if (result.saved) await onReset(result);
    else setDiff(result.diff);
  };
  const stale = task.error instanceof ApiError && task.error.code === "conflict";
  return (
    <form
      className="stack loose"
      onSubmit={(event) => {
        event.preventDefault();
        task.run(save);
      }}
    >
      {agent.problem && (
        <Notice tone="warning" details={[agent.problem]}>
          {t.agents.cannotRun}
        </Notice>
      )}
      {!agent.editable && <p className="muted small">{t.agents.readOnly}</p>}
      {tab === "tools" ? (
        <ToolsTab
          agent={agent}
          switches={changes.tools}
          onSwitch={(name, value) => onEdits({ ...edits, tools: { ...edits.tools, [name]: value } })}
        />
      ) : (
        <General agent={agent} edits={edits} onEdits={onEdits} />
      )}
      {changed && (
        <div className="batch save-bar">
          <span>{t.agents.unsaved(agent.file)}</span>
          <div className="actions">
            <button type="submit" className="button primary" aria-disabled={task.busy}>
              {t.save}
            </button>
            <button type="button" className="button" onClick={() => task.run(onReset)}>
              {t.discard}
            </button>
          </div>
          {stale ? <Notice tone="danger">{t.agents.stale}</Notice> : <ErrorNotice error={task.error} />}
        </div>
      )}
      {saved && !changed && (
        <div className="save-bar">
          <Notice tone="success">{t.agents.saved(agent.file)}</Notice>
        </div>
      )}
      {diff && <Unsaved diff={diff} onClose={() => setDiff(undefined)} />}
    </form>
  );
}

function useUnloadWarning(unsaved: boolean) {
  useEffect(() => {
    if (!unsaved) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [unsaved]);
}

function General({ agent, edits, onEdits }: Pick<EditorProps, "agent" | "edits" | "onEdits">) {
  const models = useApi<Project>(useSession().admin ? "/project" : null).data?.models;
  const shown = { ...agent, ...edits };
  const limits = { ...agent.limits, ...edits.limits };
  const readOnly = !agent.editable;
  const setLimits = (change: Edits["limits"]) => onEdits({ ...edits, limits: { ...edits.limits, ...change } });
  const text = (key: "description" | "model" | "instructions") => ({
    readOnly,
    value: shown[key],
    onChange: (event: { target: { value: string } }) => onEdits({ ...edits, [key]: event.target.value }),
  });
  const number = (key: "steps" | "cost_usd") => ({
    readOnly,
    type: "number",
    required: true,
    value: Number.isNaN(limits[key]) ? "" : limits[key],
    onChange: (event: { target: HTMLInputElement }) => setLimits({ [key]: event.target.valueAsNumber }),
  });
  return (
    <div className="columns wide-first">
      <div className="stack">
        <Field label={t.agents.description}>
          <textarea rows={1} {...text("description")} />
        </Field>
        <Field label={t.agents.instructions} hint={t.agents.instructionsHint}>
          <textarea className="tall" rows={16} {...text("instructions")} />
        </Field>
      </div>
      <div className="stack">
        <Field label={t.model}>
          <input list="models" required {...text("model")} />
        </Field>
        <datalist id="models">
          {models?.map((model) => (
            <option key={model} value={model} />
          ))}
        </datalist>
        <Toggle
          label={t.agents.callable}
          hint={t.agents.callableHint}
          checked={shown.callable}
          disabled={readOnly}
          onChange={(callable) => onEdits({ ...edits, callable })}
        />
        <Section title={t.agents.limits}>
          <Field label={t.runs.steps} hint={t.agents.stepsHint}>
            <input min={1} {...number("steps")} />
          </Field>
          <Field label={t.agents.costLimit}>
            <input min={0} step="any" {...number("cost_usd")} />
          </Field>
          <Field label={t.agents.timeLimit} hint={t.agents.timeHint}>
            <input
              required
              readOnly={readOnly}
              value={limits.time}
              onChange={(event) => setLimits({ time: event.target.value })}
            />
          </Field>
        </Section>
      </div>
    </div>
  );
}
