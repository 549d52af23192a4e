import { useApi } from "../api/client";
import type { Account } from "../api/session";
import { Notice } from "../components/feedback";
import { Field, listOf } from "../components/forms";
import { Section } from "../components/Page";
import { t } from "../i18n";
import { accessTexts, type Agent, type Edits } from "./agent";

/** Who may use an agent. A name that no account has is pointed out, since a slip would shut people out. */
export function AccessFields({
  agent,
  edits,
  onEdits,
}: {
  agent: Agent;
  edits: Edits;
  onEdits: (edits: Edits) => void;
}) {
  const accounts = useApi<Account[]>("/users").data;
  const { teams, users } = { ...accessTexts(agent), ...edits };
  const knownTeams = accounts?.flatMap((account) => account.teams ?? []).map((team) => team.toLowerCase());
  const isTeam = (name: string) => knownTeams?.includes(name.toLowerCase());
  const isUser = (name: string) => accounts?.some(({ id, email }) => id === name || email === name.toLowerCase());
  const unknown = [
    ...listOf(teams, agent.access?.teams).filter((name) => !isTeam(name)),
    ...listOf(users).filter((name) => !isUser(name)),
  ];
  const admitsNobody = agent.access && !agent.access.teams && !agent.access.users;
  return (
    <Section title={t.manageAgents.access}>
      <Field label={t.users.teams}>
        <input value={teams} onChange={(event) => onEdits({ ...edits, teams: event.target.value })} />
      </Field>
      <Field label={t.users.title} hint={admitsNobody ? t.manageAgents.nobody : t.runCode.accessHint}>
        <input value={users} onChange={(event) => onEdits({ ...edits, users: event.target.value })} />
      </Field>
      {accounts && unknown.length > 0 && <Notice tone="warning">{t.manageAgents.unknown(unknown.join(", "))}</Notice>}
    </Section>
  );
}
