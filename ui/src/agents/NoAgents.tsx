import { Bot } from "lucide-react";
import { useSession } from "../api/session";
import { Empty } from "../components/feedback";
import { t } from "../i18n";
import { NewAgentButton } from "./AgentDialogs";

export function NoAgents() {
  const { admin } = useSession();
  return (
    <Empty icon={Bot} title={t.agents.none} action={admin && <NewAgentButton />}>
      {admin ? t.agents.noneForAdmin : t.agents.noneForMember}
    </Empty>
  );
}
