import { Link } from "wouter";
import { at, useApi } from "../api/client";
import type { AgentSummary } from "../api/session";
import { family } from "../calls/families";
import { NoAgents } from "../chat/NewChat";
import { Badge, Loaded } from "../components/feedback";
import { Page } from "../components/Page";
import { t } from "../i18n";

export function AgentsPage() {
  return (
    <Page title={t.nav.agents} text={t.agents.text}>
      <Loaded from={useApi<AgentSummary[]>("/agents")}>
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
        {agent.families.map((name) => {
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
