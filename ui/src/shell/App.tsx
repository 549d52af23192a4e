import { Compass } from "lucide-react";
import { Route, Switch, useLocation } from "wouter";
import { AgentPage } from "../agents/AgentPage";
import { AgentsPage } from "../agents/AgentsPage";
import { useApi } from "../api/client";
import { SessionContext, useSession, type Session } from "../api/session";
import { NewChat } from "../chat/NewChat";
import { ThreadPage } from "../chat/ThreadPage";
import { Empty, Loaded } from "../components/feedback";
import { Page } from "../components/Page";
import { ComparisonPage } from "../evals/ComparisonPage";
import { EvalsPage } from "../evals/EvalsPage";
import { ResultPage } from "../evals/ResultPage";
import { SuitePage } from "../evals/SuitePage";
import { t } from "../i18n";
import { KnowledgePage } from "../knowledge/KnowledgePage";
import { InboxPage } from "../requests/InboxPage";
import { RunPage } from "../runs/RunPage";
import { RunsPage } from "../runs/RunsPage";
import { SettingsPage } from "../settings/SettingsPage";
import { NewSystemPage } from "../systems/NewSystemPage";
import { SystemPage } from "../systems/SystemPage";
import { SystemsPage } from "../systems/SystemsPage";
import { TriggerPage } from "../triggers/TriggerPage";
import { TriggersPage } from "../triggers/TriggersPage";
import { WorkbenchPage } from "../workbench/WorkbenchPage";
import { WorkflowPage } from "../workflows/WorkflowPage";
import { WorkflowsPage } from "../workflows/WorkflowsPage";
import { Login } from "./Login";
import { Shell } from "./Shell";

export function App() {
  const loaded = useApi<Session>("/session");
  const [location] = useLocation();
  return (
    <Loaded from={loaded}>
      {({ user, ...session }) =>
        !user || location === "/login" ? (
          <Login session={{ ...session, user }} />
        ) : (
          <SessionContext value={{ ...session, user }}>
            <Shell>
              <Pages />
            </Shell>
          </SessionContext>
        )
      }
    </Loaded>
  );
}

function Pages() {
  const { admin } = useSession();
  return (
    <Switch>
      <Route path="/" component={NewChat} />
      <Route path="/chat/:id">{({ id }) => <ThreadPage key={id} id={id} />}</Route>
      <Route path="/inbox/:id?">{({ id }) => <InboxPage id={id} />}</Route>
      <Route path="/agents" component={AgentsPage} />
      <Route path="/agents/:name/:tab?">{({ name, tab }) => <AgentPage key={name} name={name} tab={tab} />}</Route>
      {admin && <Route path="/systems" component={SystemsPage} />}
      {admin && <Route path="/systems/new" component={NewSystemPage} />}
      {admin && <Route path="/systems/:family/:name">{(system) => <SystemPage {...system} />}</Route>}
      <Route path="/workflows" component={WorkflowsPage} />
      <Route path="/workflows/:name">{({ name }) => <WorkflowPage key={name} name={name} />}</Route>
      <Route path="/knowledge/:source?">{({ source }) => <KnowledgePage name={source} />}</Route>
      <Route path="/runs" component={RunsPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
      {admin && <Route path="/triggers" component={TriggersPage} />}
      {admin && <Route path="/triggers/:workflow/:origin">{(trigger) => <TriggerPage {...trigger} />}</Route>}
      {admin && <Route path="/evals" component={EvalsPage} />}
      {admin && <Route path="/evals/compare" component={ComparisonPage} />}
      {admin && (
        <Route path="/workbench/:agent/:tool?">{(named) => <WorkbenchPage key={named.agent} {...named} />}</Route>
      )}
      {admin && <Route path="/evals/suites/:name">{({ name }) => <SuitePage name={name} />}</Route>}
      {admin && <Route path="/evals/:id">{({ id }) => <ResultPage id={id} />}</Route>}
      <Route path="/settings/:tab?">{({ tab }) => <SettingsPage tab={tab} />}</Route>
      <Route>
        <Page title={t.notFound.title}>
          <Empty icon={Compass} title={t.notFound.text} />
        </Page>
      </Route>
    </Switch>
  );
}
