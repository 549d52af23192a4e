import { Plug, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { at, query, send, useApi } from "../api/client";
import type { AgentSummary } from "../api/session";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Empty, ErrorNotice, Loaded, Notice } from "../components/feedback";
import { Page, Section } from "../components/Page";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { AddressDialog } from "./AddressDialog";
import { AgentChoice } from "./AgentChoice";
import { FailureNotice } from "./FailureNotice";
import { SecretList } from "./Secrets";
import {
  chosenKeys,
  lookOf,
  pathOf,
  refreshLists,
  sameItems,
  type Failure,
  type Offer,
  type Secret,
  type System,
} from "./systems";
import { ToolChoice } from "./ToolChoice";

const back = { href: "/systems", label: t.systems.title };

export function SystemPage({ family, name }: { family: string; name: string }) {
  return (
    <Loaded from={useApi<System[]>("/systems")}>
      {(all) => {
        const system = all.find((other) => other.family === family && other.name === name);
        if (system) return <Details key={pathOf(system)} system={system} />;
        return (
          <Page title={t.notFound.title} back={back}>
            <Empty icon={Plug} title={t.notFound.text} />
          </Page>
        );
      }}
    </Loaded>
  );
}

function Details({ system }: { system: System }) {
  const [, navigate] = useLocation();
  const [removing, setRemoving] = useState(false);
  // Reading the tools connects to the system, so it is not repeated unasked.
  const offer = useApi<Offer>(system.drafts ? pathOf(system) + "/tools" : null, { revalidateOnFocus: false });
  const secrets = useApi<Secret[]>("/secrets").data?.filter(({ systems }) =>
    systems?.includes(`${system.family}/${system.name}`),
  );
  const text = [lookOf(system).label, system.address, system.file].filter(Boolean).join(" · ");
  const remove = (
    <button type="button" className="button" onClick={() => setRemoving(true)}>
      <Trash2 /> {t.systems.remove}
    </button>
  );
  return (
    <Page title={system.name} text={text} back={back} actions={remove} narrow>
      {system.description && <p>{system.description}</p>}
      {system.personal && (
        <Notice tone="neutral">
          {t.systems.personalText} <Link href="/settings/connections">{t.connections.title}</Link>
        </Notice>
      )}
      <Connection system={system} hasSecret={!!secrets?.length} onWorks={() => offer.mutate()} />
      {!!secrets?.length && <SecretList secrets={secrets} onSaved={() => offer.mutate()} />}
      <Agents system={system} />
      <Section title={t.systems.tools}>
        {system.drafts ? (
          <Loaded from={offer}>
            {(data) => <Tools system={system} offer={data} onSaved={() => offer.mutate()} />}
          </Loaded>
        ) : (
          <p className="muted">{t.changes.onlyInFile(system.file)}</p>
        )}
      </Section>
      {removing && (
        <ChangeDialog
          title={t.remove(system.name)}
          request={{ method: "DELETE", path: pathOf(system) }}
          confirm={t.systems.remove}
          danger
          onSaved={() => {
            navigate("/systems");
            return refreshLists();
          }}
          onClose={() => setRemoving(false)}
        >
          <p>{t.systems.removeText}</p>
        </ChangeDialog>
      )}
    </Page>
  );
}

function Connection({ system, hasSecret, onWorks }: { system: System; hasSecret: boolean; onWorks: () => unknown }) {
  const task = useTask();
  const [state, setState] = useState<{ failure?: Failure }>();
  const test = async () => {
    setState(undefined);
    const found = await send<{ failure?: Failure }>("POST", pathOf(system) + "/test");
    setState(found);
    if (!found.failure) onWorks();
  };
  const [moving, setMoving] = useState(false);
  const buttons = (
    <div className="actions">
      {system.movable && (
        <button type="button" className="button" onClick={() => setMoving(true)}>
          {t.systems.move}
        </button>
      )}
      <button type="button" className="button" aria-disabled={task.busy || undefined} onClick={() => task.run(test)}>
        {t.systems.test}
      </button>
    </div>
  );
  return (
    <Section title={t.systems.connection} actions={buttons}>
      {moving && (
        <AddressDialog {...{ system, hasSecret }} onSaved={() => task.run(test)} onClose={() => setMoving(false)} />
      )}
      <ErrorNotice error={task.error} />
      {state?.failure ? (
        <FailureNotice failure={state.failure} />
      ) : (
        <Notice tone={state ? "success" : "neutral"}>
          {state && t.systems.answers(system.name)}
          {!state && (task.busy ? t.systems.testing : t.systems.untested)}
        </Notice>
      )}
    </Section>
  );
}

function Agents({ system }: { system: System }) {
  const saved = new Set(system.agents);
  const [edited, setEdited] = useState<Set<string>>();
  const chosen = edited ?? saved;
  const links = (agent: string) =>
    saved.has(agent) && (
      <span className="agent-links">
        <Link href={"/" + query({ agent })}>{t.openChat}</Link>
        <Link href={at`/workbench/${agent}`}>{t.systems.improve}</Link>
      </span>
    );
  return (
    <Section title={t.systems.agents}>
      <Loaded from={useApi<AgentSummary[]>("/agents?all=true")}>
        {(agents) => <AgentChoice agents={agents} chosen={chosen} onChange={setEdited} links={links} />}
      </Loaded>
      <Review
        label={t.systems.reviewAgents}
        changed={!sameItems(chosen, saved)}
        path={pathOf(system) + "/agents"}
        body={{ agents: [...chosen] }}
        onSaved={() => refreshLists().then(() => setEdited(undefined))}
      />
    </Section>
  );
}

function Tools({ system, offer, onSaved }: { system: System; offer: Offer; onSaved: () => Promise<unknown> }) {
  const saved = chosenKeys(offer);
  const [edited, setEdited] = useState<Set<string>>();
  const chosen = edited ?? saved;
  if (offer.failure) return <FailureNotice failure={offer.failure} />;
  return (
    <>
      <ToolChoice tools={offer.tools ?? []} chosen={chosen} onChange={setEdited} />
      <Review
        label={t.systems.reviewTools}
        changed={!sameItems(chosen, saved)}
        path={pathOf(system) + "/tools"}
        body={{ tools: [...chosen] }}
        onSaved={() => Promise.all([onSaved(), refreshLists()]).then(() => setEdited(undefined))}
      />
    </>
  );
}

interface ReviewProps {
  label: string;
  changed: boolean;
  path: string;
  body: object;
  onSaved: () => unknown;
}

/** A button that is always there, so that ticking a box moves nothing. */
function Review({ label, changed, path, body, onSaved }: ReviewProps) {
  const [open, setOpen] = useState(false);
  return (
    <div className="actions">
      <button
        type="button"
        className={changed ? "button primary" : "button"}
        disabled={!changed}
        onClick={() => setOpen(true)}
      >
        {label}
      </button>
      {open && (
        <ChangeDialog
          title={t.changes.review}
          request={{ method: "PUT", path, body }}
          onSaved={onSaved}
          onClose={() => setOpen(false)}
        />
      )}
    </div>
  );
}
