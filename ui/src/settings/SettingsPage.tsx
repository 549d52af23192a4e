import { LogOut } from "lucide-react";
import { send } from "../api/client";
import { useSession } from "../api/session";
import { ErrorNotice } from "../components/feedback";
import { Page, Tabs } from "../components/Page";
import { forgetKept } from "../components/useKept";
import { useTask } from "../components/useTask";
import { useConnections } from "../connections/connections";
import { ConnectionsTab } from "../connections/ConnectionsTab";
import { t } from "../i18n";
import { AccountTab } from "./AccountTab";
import { MemoryTab } from "./MemoryTab";
import { RunCodeTab } from "./RunCodeTab";
import { TokensTab } from "./TokensTab";
import { UsersTab } from "./UsersTab";

export function SettingsPage({ tab = "account" }: { tab?: string }) {
  const { admin, features, user } = useSession();
  const task = useTask();
  const connections = useConnections();
  const hasConnections = Boolean(connections.data?.length);
  const tabs = [
    { name: "account", label: t.account.title, Tab: AccountTab },
    { name: "memory", label: t.memory.title, Tab: MemoryTab },
    (hasConnections || tab === "connections") && {
      name: "connections",
      label: t.connections.title,
      Tab: ConnectionsTab,
    },
    { name: "tokens", label: t.tokens.title, Tab: TokensTab },
    admin && { name: "users", label: t.users.title, Tab: UsersTab },
    admin && features.includes("run_code") && { name: "run-code", label: t.runCode.title, Tab: RunCodeTab },
  ].filter((entry) => entry !== false);
  const current = tabs.find(({ name }) => name === tab) ?? tabs[0]!;
  // The tabs after Memory wait until it is known whether Connections comes before them, so that none moves.
  const shownTabs = connections.isLoading ? tabs.slice(0, 2) : tabs;
  const logOut = (
    <button
      type="button"
      className="button"
      onClick={() =>
        task.run(() =>
          send("DELETE", "/session")
            .then(forgetKept)
            .then(() => location.assign("/")),
        )
      }
    >
      <LogOut /> {t.account.logOut}
    </button>
  );
  return (
    <Page
      title={t.nav.settings}
      text={[user.email, t.users.roles[user.role], ...user.teams].join(" · ")}
      actions={logOut}
    >
      <ErrorNotice error={task.error} />
      <Tabs
        label={t.nav.settings}
        tabs={shownTabs.map(({ name, label }) => ({
          href: `/settings/${name}`,
          label,
          current: name === current.name,
        }))}
      />
      <current.Tab />
    </Page>
  );
}
