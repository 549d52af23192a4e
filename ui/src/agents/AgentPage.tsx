import { FlaskConical, SquarePen } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { Link, useLocation } from "wouter";
import { at, query, useApi } from "../api/client";
import { useSession, type AgentSummary, type Project } from "../api/session";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Code } from "../components/Code";
import { ErrorNotice, Loaded, Notice } from "../components/feedback";
import { Field, Toggle } from "../components/forms";
import { Page, Section, Tabs } from "../components/Page";
import { PositiveInput } from "../components/PositiveInput";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { AccessFields } from "./AccessFields";
import { AgentActions, ModelChoices } from "./AgentDialogs";
import { bodyOf, changesTo, type Agent, type Edits } from "./agent";
import { ToolsTab } from "./ToolsTab";
import { useDraft } from "./useDraft";

export function AgentPage({ name, tab }: { name: string; tab?: string }) {
  const address = at`/agents/${name}`;
  const loaded = useApi<Agent>(address, { revalidateOnFocus: false, revalidateOnReconnect: false });
  const usable = useApi<AgentSummary[]>("/agents").data?.some((agent) => agent.name === name);
  const { admin } = useSession();
  const actions = (
    <>
      {admin && loaded.data && (
        <Link href={at`/workbench/${name}`} className="button">
          <FlaskConical /> {t.manageAgents.improve}
        </Link>
      )}
      {usable && (
        <Link href={"/" + query({ agent: name })} className="button">
          <SquarePen /> {t.nav.newChat}
        </Link>
      )}
      {admin && loaded.data && <AgentActions agent={loaded.data} />}
    </>
  );
  // A link may have a former name.
  const renamed = loaded.data && !loaded.isValidating && loaded.data.name !== name;
  if (renamed) return <FollowRename from={name} to={loaded.data!.name} tab={tab} />;
  return (
    <Page
      title={name}
      text={loaded.data?.description}
      back={{ href: "/agents", label: t.nav.agents }}
      actions={actions}
    >
      <Tabs
        label={t.agent}
        tabs={[
          { href: address, label: t.agents.general, current: tab !== "tools" },
          { href: `${address}/tools`, label: t.agents.tools, current: tab === "tools" },
        ]}
      />
      <Loaded from={loaded}>
        {(agent) => (
          <Editor
            agent={agent}
            tab={tab}
            onLoad={(saved) => (saved ? loaded.mutate(saved, { revalidate: false }) : loaded.mutate())}
          />
        )}
      </Loaded>
    </Page>
  );
}

function FollowRename({ from, to, tab }: { from: string; to: string; tab?: string }) {
  const [, navigate] = useLocation();
  const { moveTo } = useDraft(from);
  const follow = useEffectEvent(() => {
    moveTo(to);
    navigate(at`/agents/${to}` + (tab ? `/${tab}` : ""), { replace: true });
  });
  useEffect(() => follow(), []);
  return null;
}

interface EditorProps {
  agent: Agent;
  tab?: string;
  /** Shows the agent as it was saved, or else reads it again. */
  onLoad: (saved?: Agent) => Promise<unknown>;
}

function Editor({ agent, tab, onLoad }: EditorProps) {
  const task = useTask();
  const { draft, keep, drop, settle } = useDraft(agent.name);
  const [reviewing, setReviewing] = useState(false);
  const [saved, setSaved] = useState(false);
  const { edits } = draft;
  const changes = changesTo(agent, edits);
  const changed = Object.keys(changes).length > 0;
  const stale = changed && draft.version !== agent.version;
  // An edit that says what is saved already would undo a colleague's later change of that value.
  const onEdits = (next: Edits) =>
    keep({ version: changed ? draft.version : agent.version, edits: changesTo(agent, next) });
  const onSaved = (result: Agent) => {
    setSaved(true);
    settle(edits, result.version);
    return onLoad(result);
  };
  const discard = () => {
    drop();
    return onLoad();
  };
  return (
    <form
      className="stack loose"
      onSubmit={(event) => {
        event.preventDefault();
        if (!stale) setReviewing(true);
      }}
    >
      {agent.problem && (
        <Notice tone="warning" details={agent.problem_reason ? [] : [agent.problem]}>
          {explain(agent.problem_reason) ?? t.agents.cannotRun}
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
            {stale && !task.busy ? (
              <button
                key="keep"
                type="button"
                className="button"
                onClick={() => keep({ version: agent.version, edits })}
              >
                {t.agents.keepMine}
              </button>
            ) : (
              <button key="save" type="submit" className="button primary" aria-disabled={task.busy}>
                {t.save}
              </button>
            )}
            <button type="button" className="button" onClick={() => task.run(discard)}>
              {t.discard}
            </button>
          </div>
          {stale && !task.busy ? <Notice tone="danger">{t.agents.stale}</Notice> : <ErrorNotice error={task.error} />}
          {stale && !task.busy && <TheirTexts agent={agent} changes={changes} />}
        </div>
      )}
      {saved && !changed && (
        <div className="save-bar">
          <Notice tone="success">{t.agents.saved(agent.file)}</Notice>
        </div>
      )}
      {reviewing && (
        <ChangeDialog
          title={t.changes.review}
          request={{ method: "PATCH", path: at`/agents/${agent.name}`, body: bodyOf(agent, changes) }}
          onSaved={onSaved}
          onConflict={() => onLoad()}
          onClose={() => setReviewing(false)}
        />
      )}
    </form>
  );
}

/** What the file now says where the person has typed something else. */
function TheirTexts({ agent, changes }: { agent: Agent; changes: Edits }) {
  const labels = { description: t.agents.description, model: t.model, instructions: t.agents.instructions };
  return (["description", "model", "instructions"] as const).map(
    (key) => key in changes && <Code key={key} label={t.agents.inTheFile(labels[key])} text={agent[key]} wrap />,
  );
}

function General({ agent, edits, onEdits }: { agent: Agent; edits: Edits; onEdits: (edits: Edits) => void }) {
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
    value: limits[key] ?? NaN,
    onChange: (value: number) => setLimits({ [key]: value }),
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
        <ModelChoices models={models} />
        <Toggle
          label={t.agents.callable}
          hint={t.agents.callableHint}
          checked={shown.callable}
          disabled={readOnly}
          onChange={(callable) => onEdits({ ...edits, callable })}
        />
        {agent.editable && <AccessFields agent={agent} edits={edits} onEdits={onEdits} />}
        <Section title={t.agents.limits}>
          <Field label={t.runs.steps} hint={t.agents.stepsHint}>
            <PositiveInput label={t.runs.steps} {...number("steps")} />
          </Field>
          <Field label={t.agents.costLimit}>
            <PositiveInput label={t.agents.costLimit} {...number("cost_usd")} />
          </Field>
          <Field label={t.agents.timeLimit} hint={t.agents.timeHint}>
            <input
              required
              pattern="(?=.*[1-9])\s*(\d+(\.\d+)?\s*[a-z]+\s*)+"
              title={t.agents.timeHint}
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
