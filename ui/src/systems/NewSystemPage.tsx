import { useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { query, send, useApi } from "../api/client";
import type { AgentSummary } from "../api/session";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Loaded, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { spellAsName } from "../components/names";
import { Page, Section } from "../components/Page";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { AgentChoice } from "./AgentChoice";
import { ConnectionFields, KindChoice, type Typed } from "./ConnectionFields";
import { FailureNotice } from "./FailureNotice";
import { chosenKeys, refreshLists, type Connection, type Failure, type Kind, type Offer } from "./systems";
import { ToolChoice } from "./ToolChoice";

interface Tested {
  connection: Connection;
  offer: Offer;
}

export function NewSystemPage() {
  const [tested, setTested] = useState<Tested>();
  const agents = useApi<AgentSummary[]>("/agents?all=true");
  const text = tested ? t.systems.secondStep : t.systems.firstStep;
  return (
    <Page title={t.systems.connect} text={text} back={{ href: "/systems", label: t.systems.title }} narrow>
      {/* The form is only hidden, so that going back finds it as it was. */}
      <div hidden={!!tested}>
        <ConnectionStep onConnected={setTested} />
      </div>
      {tested && (
        <Loaded from={agents}>
          {(all) => <ChoiceStep {...tested} agents={all} onBack={() => setTested(undefined)} />}
        </Loaded>
      )}
    </Page>
  );
}

const encryptionCauses = ["system_certificate", "system_without_tls"];

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

function ConnectionStep({ onConnected }: { onConnected: (tested: Tested) => void }) {
  const [kind, setKind] = useState<Kind>("database");
  // Each kind has its own fields, so that a password for one system is not sent to another.
  const [byKind, setByKind] = useState<Partial<Record<Kind, Typed>>>({});
  const [last, setLast] = useState<{ kind: Kind; failure?: Failure }>();
  const typed = byKind[kind] ?? {};
  const change = (changed: Typed) => setByKind((all) => ({ ...all, [kind]: { ...all[kind], ...changed } }));
  const test = async () => {
    const connection = { ...typed, fileName: undefined, kind, name: typed.name?.trim() ?? "" };
    setLast({ kind });
    const offer = await send<Offer>("POST", "/systems/test", connection).finally(() => setLast(undefined));
    if (offer.failure) setLast({ kind, failure: offer.failure });
    else onConnected({ connection, offer });
  };
  const failure = last?.kind === kind ? last.failure : undefined;
  const described = failure?.reason.code === "system_confirm_base_url" ? failure.reason.params?.address : undefined;
  // An option in the address wins over the switch.
  const canTrust = kind === "database" && !typed.trust_network && !/(ssl-?mode|tls)=/.test(typed.url ?? "");
  const lacksTrust = canTrust && encryptionCauses.includes(failure?.reason.code ?? "");
  const confirm = () => {
    change({ base_url: described });
    setLast(undefined);
  };
  return (
    <Form onSubmit={test}>
      <KindChoice kind={kind} onChange={setKind} />
      <ConnectionFields kind={kind} typed={typed} onChange={change} />
      <Submit>{t.systems.test}</Submit>
      <div className="test-result">
        {last && !last.failure && <Notice tone="neutral">{t.systems.testing}</Notice>}
        {failure && (
          <div ref={reveal}>
            <FailureNotice failure={failure}>
              {lacksTrust && <p>{t.systems.trustAdvice}</p>}
              {described && (
                <div>
                  <button type="button" className="button" onClick={confirm}>
                    {t.systems.useAddress}
                  </button>
                </div>
              )}
            </FailureNotice>
          </div>
        )}
      </div>
    </Form>
  );
}

function ChoiceStep({ connection, offer, agents, onBack }: Tested & { agents: AgentSummary[]; onBack: () => void }) {
  const [, navigate] = useLocation();
  const [parameters] = useSearchParams();
  const linked = agents.map(({ name }) => name).filter((name) => name === parameters.get("agent"));
  const [tools, setTools] = useState(() => chosenKeys(offer));
  const [given, setGiven] = useState(() => new Set(linked));
  const [newAgent, setNewAgent] = useState(agents.length === 0 ? connection.name : "");
  const [reviewing, setReviewing] = useState(false);
  const choice = { tools: [...tools], agents: [...given], new_agent: newAgent.trim() };
  const review = () =>
    offer.tools && tools.size === 0
      ? Promise.reject(new Error(t.systems.chooseOne))
      : Promise.resolve(setReviewing(true));
  const leave = async () => {
    await refreshLists();
    const agent = choice.new_agent || linked.find((name) => given.has(name));
    navigate(agent ? "/" + query({ agent }) : "/systems");
  };
  return (
    <Form onSubmit={review}>
      <div ref={reveal}>
        <Notice tone={offer.caution ? "warning" : "success"}>
          {t.systems.answers(connection.name)} {explain(offer.caution)}
        </Notice>
      </div>
      {offer.tools && (
        <Section title={t.systems.tools}>
          <p className="muted">{t.systems.toolsText}</p>
          <ToolChoice tools={offer.tools} chosen={tools} onChange={setTools} />
        </Section>
      )}
      <Section title={t.systems.agents}>
        <AgentChoice agents={agents} chosen={given} onChange={setGiven} />
        <Field label={t.optional(t.systems.newAgent)} hint={t.systems.newAgentHint}>
          <input
            value={newAgent}
            maxLength={50}
            autoComplete="off"
            onChange={(event) => setNewAgent(spellAsName(event.target))}
          />
        </Field>
      </Section>
      <Submit onCancel={onBack} cancelLabel={t.back}>
        {t.changes.review}
      </Submit>
      {reviewing && (
        <ChangeDialog
          title={t.changes.review}
          request={{ method: "POST", path: "/systems", body: { ...connection, ...choice } }}
          onSaved={leave}
          onClose={() => setReviewing(false)}
        />
      )}
    </Form>
  );
}
