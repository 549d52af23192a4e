import { Check } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { query, useApi } from "../api/client";
import { useSession, type AgentSummary } from "../api/session";
import { Notice } from "../components/feedback";
import { t } from "../i18n";
import { SecretDialog } from "./Secrets";
import { pathOf, type Secret, type System } from "./systems";

/** Leads an admin to a first answer. After their first chat, it only says when the agent's model lacks its key. */
export function FirstSteps({ agent }: { agent: AgentSummary }) {
  const { admin, hints } = useSession();
  const [asking, setAsking] = useState<string>();
  const isNew = useApi<unknown[]>(admin && !hints ? "/threads?limit=1" : null).data?.length === 0;
  const systems = useApi<System[]>(isNew ? "/systems" : null).data;
  // Behind a gateway a model may need no key, so that it lacks none. The step is offered all the same.
  const secrets = useApi<Secret[]>(isNew ? "/secrets" : null).data;
  const key = agent.lacks_key ?? secrets?.find(({ empty, models }) => empty && models?.includes(agent.model))?.name;
  const putIn = key && (
    <button type="button" className="button primary" onClick={() => setAsking(key)}>
      {t.firstSteps.putKey}
    </button>
  );
  if (!admin) return agent.lacks_key && <Notice tone="warning">{t.manageAgents.askAdminForKey}</Notice>;
  return (
    <>
      {systems && secrets && <Steps agent={agent} systems={systems} keyAction={putIn} />}
      {!isNew && agent.lacks_key && (
        <Notice tone="warning">
          <div className="actions">
            {t.firstSteps.lacksKey(agent.model)} {putIn}
          </div>
        </Notice>
      )}
      {asking && <SecretDialog name={asking} onClose={() => setAsking(undefined)} />}
    </>
  );
}

function Steps({ agent, systems, keyAction }: { agent: AgentSummary; systems: System[]; keyAction: ReactNode }) {
  const [first] = systems;
  const isGiven = systems.some((system) => system.agents);
  return (
    <section className="first-steps" aria-label={t.firstSteps.title}>
      <h2>{t.firstSteps.title}</h2>
      <ol className="calls">
        <Step
          title={t.firstSteps.key}
          text={keyAction && !agent.lacks_key ? t.firstSteps.gatewayText : t.firstSteps.keyText(agent.model)}
          done={!keyAction}
        >
          {keyAction}
        </Step>
        <Step title={t.systems.connect} text={t.systems.noneText} done={!!first}>
          <Link
            href={"/systems/new" + query({ agent: agent.name })}
            className={keyAction ? "button" : "button primary"}
          >
            {t.firstSteps.connect}
          </Link>
        </Step>
        <Step title={t.firstSteps.give} text={t.firstSteps.giveText} done={isGiven}>
          {first && (
            <Link href={pathOf(first)} className="button">
              {t.firstSteps.chooseAgent}
            </Link>
          )}
        </Step>
        <Step title={t.firstSteps.ask} text={t.firstSteps.askText} done={false} />
      </ol>
    </section>
  );
}

function Step({ title, text, done, children }: { title: string; text: string; done: boolean; children?: ReactNode }) {
  return (
    <li className={done ? "done" : undefined}>
      <span className="step-mark">{done && <Check role="img" aria-hidden={false} aria-label={t.done} />}</span>
      <div>
        <strong>{title}</strong>
        <small>{text}</small>
      </div>
      {!done && children}
    </li>
  );
}
