import { at, useApi } from "../api/client";
import type { Schema } from "../api/journal";
import type { Item, Refined, Row } from "../api/schema";

export type Workflow = Refined<Row<"/workflows">, { input_schema: Schema }>;
export type Step = Item<Workflow["steps"]>;

export const useWorkflows = () => useApi<Workflow[]>("/workflows");

/** A workflow's runs have the agent "workflow:NAME". */
export const workflowAgent = (name: string) => `workflow:${name}`;
export const workflowOf = (agent: string) => /^workflow:(.+)/.exec(agent)?.[1];

export function agentAddress(agent: string): string {
  const workflow = workflowOf(agent);
  return workflow ? at`/workflows/${workflow}` : at`/agents/${agent}`;
}

/** A run's message for reading. A workflow's is its name and its input as JSON, which may be cut short. */
export function messageText(agent: string, message: string): string {
  if (!workflowOf(agent)) return message;
  return message.replace(/ \{(.*?)\}?$/, (_, json: string) => {
    const given = json.replace(/"\w+":"",?/g, "").replace(/,$/, "");
    return given && ` (${given.replace(/":|,"/g, "$& ").replaceAll('"', "")})`;
  });
}
