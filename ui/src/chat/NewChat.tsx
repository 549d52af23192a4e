import { useEffect, useEffectEvent, useRef } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { NoAgents } from "../agents/NoAgents";
import { useApi } from "../api/client";
import { useSession, type AgentSummary } from "../api/session";
import { DropZone } from "../components/DropZone";
import { Loaded, Notice } from "../components/feedback";
import { Toggle } from "../components/forms";
import { useKept } from "../components/useKept";
import { language, t } from "../i18n";
import { preference, setPreference } from "../shell/preferences";
import { FirstSteps } from "../systems/FirstSteps";
import { Composer } from "./Composer";
import { useAttachments } from "./useAttachments";

export function NewChat() {
  return (
    <Loaded from={useApi<AgentSummary[]>("/agents")}>
      {(agents) => (
        <>
          <title>{`${t.nav.newChat} · werk`}</title>
          {agents[0] ? <Start agents={agents} first={agents[0]} /> : <NoAgents />}
        </>
      )}
    </Loaded>
  );
}

function Start({ agents, first }: { agents: AgentSummary[]; first: AgentSummary }) {
  const { hints, hints_in, user, oidc } = useSession();
  const [, navigate] = useLocation();
  const [parameters] = useSearchParams();
  const [text, setText] = useKept("message", "");
  const [dryRun, setDryRun] = useKept("dry run", false);
  const [chosen, setChosen] = useKept("agent", "");
  const attachments = useAttachments();
  const linked = parameters.get("agent");
  const asked = linked ?? chosen;
  const named = (name: string) => agents.find((a) => a.name === name || a.former_names?.includes(name));
  // An agent that works for workflows or other agents is seldom the one that a person wants.
  const forPeople = agents.find((a) => !a.callable && !a.in_workflow) ?? agents.find((a) => !a.callable);
  // An agent that a link or the draft names is never replaced by another in silence.
  const agent = asked ? named(asked) : (named(preference("agent")) ?? forPeople ?? first);
  const keepLinked = useEffectEvent(() => linked && agent && setChosen(() => linked));
  useEffect(() => void keepLinked(), [linked]);
  const choose = (name: string) => {
    setChosen(() => name);
    navigate("/", { replace: true });
  };
  const page = useRef<HTMLDivElement>(null);
  const suggest = (hint: string) => {
    setText(() => hint);
    page.current?.querySelector("textarea")?.focus();
  };
  if (!agent) return <Refusal asked={asked} agents={agents} onChoose={choose} />;
  return (
    <DropZone className="scroller" label={t.chat.drop} onFiles={attachments.add}>
      <div className="start" ref={page}>
        <header>
          <h1>{t.chat.greeting}</h1>
          <p className="muted">{agent.description}</p>
        </header>
        <Composer
          target={{ agent: agent.name, dry_run: dryRun }}
          text={text}
          onText={setText}
          attachments={attachments}
          onSent={(thread) => {
            setPreference("agent", agent.name);
            setChosen(() => "");
            setDryRun(() => false);
            navigate(`/chat/${thread}`);
          }}
        >
          <select aria-label={t.agent} value={agent.name} onChange={(event) => choose(event.target.value)}>
            {agents.map((a) => (
              <option key={a.name}>{a.name}</option>
            ))}
          </select>
          <Toggle label={t.dryRun} checked={dryRun} onChange={(on) => setDryRun(() => on)} />
        </Composer>
        {dryRun && <Notice tone="info">{t.chat.dryRunText}</Notice>}
        {hints && (
          <div className="choices">
            {(hints_in?.[language] ?? hints).map((hint) => (
              <button key={hint} type="button" className="choice" onClick={() => suggest(hint)}>
                {hint}
              </button>
            ))}
          </div>
        )}
        {!user.has_password && !oidc && !hints && (
          <Notice tone="neutral">
            {t.account.noPassword} <Link href="/settings">{t.account.setPassword}</Link>
          </Notice>
        )}
        <FirstSteps agent={agent} />
      </div>
    </DropZone>
  );
}

function Refusal({
  asked,
  agents,
  onChoose,
}: {
  asked: string;
  agents: AgentSummary[];
  onChoose: (name: string) => void;
}) {
  return (
    <div className="scroller">
      <div className="start">
        <h1>{t.nav.newChat}</h1>
        <Notice tone="warning">{t.chat.notYourAgent(asked)}</Notice>
        <div className="choices">
          {agents.map(({ name }) => (
            <button key={name} type="button" className="choice" onClick={() => onChoose(name)}>
              {name}
            </button>
          ))}
        </div>
      </div>
    </div>
  );
}
