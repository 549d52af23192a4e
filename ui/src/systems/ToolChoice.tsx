import { Search } from "lucide-react";
import { useState } from "react";
import { Badge } from "../components/feedback";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { withItems, type DraftedTool } from "./systems";

/** A longer list gets a search. */
const fewTools = 8;

interface Props {
  tools: DraftedTool[];
  chosen: ReadonlySet<string>;
  onChange: (chosen: Set<string>) => void;
}

export function ToolChoice({ tools, chosen, onChange }: Props) {
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const found = tools.filter(({ key, subject, summary }) =>
    [key, subject, summary].join(" ").toLowerCase().includes(wanted),
  );
  const [shown, more] = useShown(found, 50);
  const choose = (some: DraftedTool[], on: boolean) => {
    const keys = some.map((tool) => tool.key);
    onChange(withItems(chosen, keys, on));
  };
  const plainReads = found.filter((tool) => !tool.writes && !tool.blocked && !tool.caution);
  return (
    <div className="stack tight">
      {tools.length > fewTools && (
        <div className="actions">
          <label className="search tool-search">
            <Search />
            <input
              type="search"
              aria-label={t.systems.searchTools}
              placeholder={t.systems.searchTools}
              value={search}
              onChange={(event) => setSearch(event.target.value)}
              onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
            />
          </label>
          <button type="button" className="button" onClick={() => choose(plainReads, true)}>
            {t.systems.chooseReads}
          </button>
          <button type="button" className="button" onClick={() => choose(found, false)}>
            {t.systems.chooseNone}
          </button>
        </div>
      )}
      <div className="calls">
        {shown.map((tool) => (
          <ToolRow key={tool.key} tool={tool} checked={chosen.has(tool.key)} onChange={(on) => choose([tool], on)} />
        ))}
        {more}
      </div>
      <p className="muted small" role="status">
        {found.length === 0 && t.systems.noMatch} {t.systems.chosen(chosen.size, tools.length)}
      </p>
    </div>
  );
}

function ToolRow({
  tool,
  checked,
  onChange,
}: {
  tool: DraftedTool;
  checked: boolean;
  onChange: (on: boolean) => void;
}) {
  const standard = tool.kind && t.systems.standardTools[tool.kind](tool.subject ?? "");
  const warning = explain(tool.blocked ?? tool.caution);
  return (
    <label className="pick">
      <input
        type="checkbox"
        checked={checked}
        disabled={!!tool.blocked}
        onChange={(event) => onChange(event.target.checked)}
      />
      <span>
        <span className="chips">
          <span className="mono">{tool.key}</span>
          {tool.writes && <Badge tone="warning">{t.tools.writes}</Badge>}
        </span>
        <small>{[standard ?? tool.subject, tool.summary].filter(Boolean).join(" · ")}</small>
        {warning && <span className="problem">{warning}</span>}
      </span>
    </label>
  );
}
