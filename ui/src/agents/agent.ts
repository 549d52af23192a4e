import type { Got, Item } from "../api/schema";
import { listOf } from "../components/forms";

export type Agent = Got<"/agents/{name}">;
export type FamilySwitch = Item<Agent["families"]>;
export type AgentTool = Item<Agent["tools"]>;
export type Finding = Item<Agent["findings"]>;

export type Switch = boolean | string[];

/** What a person has changed and not yet saved. Only this is written to the file. */
export interface Edits extends Partial<Pick<Agent, "description" | "model" | "instructions" | "callable">> {
  /** Who may use the agent, as it is typed. */
  teams?: string;
  users?: string;
  limits?: Partial<Agent["limits"]>;
  tools?: Record<string, Switch>;
}

export const savedSwitch = (family: FamilySwitch): Switch =>
  family.list ? family.options.filter((o) => o.on).map((o) => o.name) : family.on;

export const accessTexts = ({ access }: Agent) => ({
  teams: access?.teams?.join(", ") ?? "",
  users: access?.users?.join(", ") ?? "",
});

/** The changes as the API takes them. */
export function bodyOf(agent: Agent, { teams, users, ...changes }: Edits) {
  const access = {
    teams: teams === undefined ? undefined : listOf(teams, agent.access?.teams),
    users: users === undefined ? undefined : listOf(users),
  };
  return { ...changes, access: (teams ?? users) === undefined ? undefined : access, version: agent.version };
}

/** The edits without those that restore what is saved. */
export function changesTo(agent: Agent, { limits = {}, tools = {}, ...texts }: Edits): Edits {
  const differing = (edits: object, saved: object) =>
    Object.entries(edits).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify((saved as Record<string, unknown>)[key]),
    );
  const switches = Object.fromEntries(agent.families.map((family) => [family.name, savedSwitch(family)]));
  const changes: Edits = Object.fromEntries(differing(texts, { ...agent, ...accessTexts(agent) }));
  const [newLimits, newTools] = [differing(limits, agent.limits), differing(tools, switches)];
  if (newLimits.length) changes.limits = Object.fromEntries(newLimits);
  if (newTools.length) changes.tools = Object.fromEntries(newTools);
  return changes;
}

/**
 * What a family with sub-switches gets when it is switched on: what it had when it was switched off, or else
 * what is saved. With neither, it gets nothing until the person chooses, unless there is only one choice.
 */
export function switchedOn(family: FamilySwitch, last: string[] | undefined): string[] {
  const names = (options: FamilySwitch["options"]) => options.map((option) => option.name);
  if (last?.length) return last;
  return names(family.options.length === 1 ? family.options : family.options.filter((option) => option.on));
}
