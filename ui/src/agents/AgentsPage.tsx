import { Link } from "wouter";
import { at, useApi } from "../api/client";
import { useSession, type AgentSummary } from "../api/session";
import { byFamily, family } from "../calls/families";
import { Badge, Loaded } from "../components/feedback";
import { Page } from "../components/Page";
import { t } from "../i18n";
import { NewAgentButton } from "./AgentDialogs";
import { NoAgents } from "./NoAgents";

export function AgentsPage() {
  const loaded = useApi<AgentSummary[]>("/agents?all=true");
  const { admin } = useSession();
  return (
    <Page title={t.nav.agents} text={t.agents.text} actions={admin && !!loaded.data?.length && <NewAgentButton />}>
      <Loaded from={loaded}>
        {(agents) => (agents.length === 0 ? <NoAgents /> : <div className="tiles">{agents.map(tile)}</div>)}
      </Loaded>
    </Page>
  );
}

function tile(agent: AgentSummary) {
  return (
    <Link key={agent.name} href={at`/agents/${agent.name}`} className="card tile">
      <h2>{agent.name}</h2>
      <p className="muted">{agent.description}</p>
      <div className="chips">
        {agent.families.toSorted(byFamily).map((name) => {
          const { icon: Icon, label } = family(name);
          return (
            <Badge key={name}>
              <Icon /> {label}
            </Badge>
          );
        })}
      </div>
      <p className="muted small">{agent.model}</p>
    </Link>
  );
}
