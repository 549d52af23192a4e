import type { ReactNode } from "react";
import type { AgentSummary } from "../api/session";
import { withItems } from "./systems";

interface Props {
  agents: AgentSummary[];
  chosen: ReadonlySet<string>;
  onChange: (chosen: Set<string>) => void;
  /** Links at the end of an agent's row. */
  links?: (agent: string) => ReactNode;
}

export function AgentChoice({ agents, chosen, onChange, links }: Props) {
  return (
    <div className="calls">
      {agents.map(({ name, description }) => (
        <div key={name} className="agent-pick">
          <label className="pick">
            <input
              type="checkbox"
              checked={chosen.has(name)}
              onChange={(event) => onChange(withItems(chosen, [name], event.target.checked))}
            />
            <span>
              <strong>{name}</strong>
              <small>{description}</small>
            </span>
          </label>
          {links?.(name)}
        </div>
      ))}
    </div>
  );
}
