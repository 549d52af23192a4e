import { ChevronRight, Plug, Wrench } from "lucide-react";
import { useState } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { at, query, send } from "../api/client";
import { printJson } from "../api/json";
import { byFamily, family } from "../calls/families";
import { Code } from "../components/Code";
import { Badge, Empty, ErrorNotice, Notice, Spinner } from "../components/feedback";
import { Toggle } from "../components/forms";
import { Section } from "../components/Page";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { count } from "../i18n/format";
import {
  savedSwitch,
  switchedOn,
  type Agent,
  type AgentTool,
  type FamilySwitch,
  type Finding,
  type Switch,
} from "./agent";

interface Props {
  agent: Agent;
  /** The unsaved switches. */
  switches: Record<string, Switch> | undefined;
  onSwitch: (family: string, value: Switch) => void;
}

export function ToolsTab({ agent, switches, onSwitch }: Props) {
  const preview = useSWR<Agent, Error>(
    switches ? [agent.name, agent.version, switches] : null,
    () => send<Agent>("PATCH", at`/agents/${agent.name}`, { version: agent.version, preview: true, tools: switches }),
    { keepPreviousData: true, shouldRetryOnError: false, revalidateOnFocus: false },
  );
  const shown = (switches && preview.data) ?? agent;
  return (
    <div className="columns">
      <Section
        title={t.tools.families}
        actions={
          agent.editable && (
            <Link href={"/systems/new" + query({ agent: agent.name })} className="button">
              <Plug /> {t.manageAgents.connect}
            </Link>
          )
        }
      >
        <div className="calls">
          {agent.families
            .toSorted((a, b) => byFamily(a.name, b.name))
            .map((saved) => (
              <Family
                key={saved.name}
                family={shown.families.find(({ name }) => name === saved.name) ?? saved}
                saved={saved}
                value={switches?.[saved.name] ?? savedSwitch(saved)}
                disabled={!agent.editable}
                onChange={(value) => onSwitch(saved.name, value)}
              />
            ))}
        </div>
      </Section>
      <Section
        title={t.tools.forModel}
        actions={
          <span className="muted small" role="status">
            {preview.isLoading && <Spinner />} {t.tools.summary(shown.tools.length, count(shown.tokens))}
          </span>
        }
      >
        {preview.error ? <ErrorNotice error={preview.error} /> : <ToolList agent={shown} saved={agent} />}
      </Section>
    </div>
  );
}

interface FamilyProps {
  family: FamilySwitch;
  saved: FamilySwitch;
  value: Switch;
  disabled: boolean;
  onChange: (value: Switch) => void;
}

function Family({
  family: { name, list, options, forbidden, problem },
  saved,
  value,
  disabled,
  onChange,
}: FamilyProps) {
  const shown = family(name);
  const chosen = Array.isArray(value) ? value : [];
  const choose = (keep: (option: string) => boolean) => onChange(options.map((option) => option.name).filter(keep));
  const nothingToChoose = list && options.length === 0;
  const [last, setLast] = useState<string[]>();
  // The family is switched on, but has nothing yet.
  const [choosing, setChoosing] = useState(false);
  if (choosing && chosen.length > 0) setChoosing(false);
  const switchList = (on: boolean) => {
    const next = on ? switchedOn(saved, last) : [];
    if (!on) setLast(chosen);
    setChoosing(on && next.length === 0);
    onChange(next);
  };
  return (
    <div className="family" role="group" aria-label={shown.label}>
      <shown.icon />
      <div className="stack tight">
        <Toggle
          label={shown.label}
          hint={nothingToChoose ? `${shown.description} ${t.tools.noOptions}` : shown.description}
          checked={list ? chosen.length > 0 || choosing : value === true}
          disabled={disabled || nothingToChoose}
          onChange={(on) => (list ? switchList(on) : onChange(on))}
        />
        {choosing && <Notice tone="info">{t.tools.chooseSome}</Notice>}
        {problem && <p className="problem">{forbidden ? t.tools.forbidden : t.tools.unavailable(problem)}</p>}
        {options.map((option) => (
          <div key={option.name} className="option">
            <Toggle
              label={option.name}
              hint={option.description}
              checked={chosen.includes(option.name)}
              disabled={disabled}
              onChange={(on) => choose((other) => (other === option.name ? on : chosen.includes(other)))}
            />
            {option.problem && <p className="problem">{t.tools.forbidden}</p>}
          </div>
        ))}
      </div>
    </div>
  );
}

function ToolList({ agent: { tools, findings }, saved }: { agent: Agent; saved: Agent }) {
  const [shown, more] = useShown(tools, 100);
  if (tools.length === 0) return <Empty icon={Wrench} title={t.tools.none} />;
  const byTool = Map.groupBy(findings, (finding) => finding.tool);
  const names = new Set(tools.map((tool) => tool.name));
  const editable = new Set(saved.editable ? saved.tools.map((tool) => tool.name) : []);
  const unplaced = findings.filter((finding) => !names.has(finding.tool));
  return (
    <>
      <Notice tone={findings.length ? "warning" : "success"} details={unplaced.map((f) => `${f.tool}: ${f.message}`)}>
        {findings.length ? t.tools.findings(findings.length) : t.tools.noFindings}
      </Notice>
      <div className="calls">
        {shown.map((tool) => (
          <Tool
            key={tool.name}
            tool={tool}
            findings={byTool.get(tool.name) ?? []}
            editor={editable.has(tool.name) && at`/workbench/${saved.name}/${tool.name}`}
          />
        ))}
        {more}
      </div>
    </>
  );
}

function Tool({ tool, findings, editor }: { tool: AgentTool; findings: Finding[]; editor: string | false }) {
  const [open, setOpen] = useState(false);
  const { icon: Icon } = family(tool.family);
  const { name, description, input_schema, input_examples } = tool;
  return (
    <div className="call">
      <button type="button" className="call-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon />
        <span className="call-title mono truncate">{name}</span>
        {tool.effect === "write" && <Badge tone="warning">{t.tools.writes}</Badge>}
        {tool.deferred && <Badge>{t.tools.deferred}</Badge>}
        <span className="muted small">{t.tools.tokens(count(tool.tokens))}</span>
        <ChevronRight className="chevron" />
      </button>
      <div className="call-body">
        {findings.map((finding, i) => (
          <Notice
            key={i}
            tone={finding.severity === "error" ? "danger" : "warning"}
            details={[`${finding.fix} [${finding.rule}]`]}
          >
            {finding.message}
          </Notice>
        ))}
        {editor && (open || findings.length > 0) && <Link href={editor}>{t.manageAgents.editTool}</Link>}
        {open && (
          <>
            <p className="verbatim">{description}</p>
            <Permissions tool={tool} />
            <Code text={printJson({ input_schema, input_examples }, 2)} />
          </>
        )}
      </div>
    </div>
  );
}

function approverText(by: string): string {
  if (by === "none") return t.approval.none;
  return by === "required" ? t.approval.owner : t.requests.poolDecides(by);
}

/** Who may use a tool, and who approves which of its calls. */
function Permissions({ tool: { approval, approval_rules, access } }: { tool: AgentTool }) {
  const rules = approval_rules ?? [];
  const conditional = rules.filter((rule) => rule.if);
  const otherwise = rules.find((rule) => !rule.if)?.by ?? approval;
  if (!otherwise && !access) return null;
  return (
    <div className="muted small permissions">
      {access && <p>{t.approval.onlyFor([...(access.teams ?? []), ...(access.users ?? [])].join(", ") || "–")}</p>}
      {conditional.map((rule, i) => (
        <p key={i}>
          {t.approval.when(rule.if!.replace(/^\{\{\s*([^{}]*?)\s*\}\}$/, "$1"))} {approverText(rule.by)}
        </p>
      ))}
      {otherwise && (
        <p>
          {conditional.length > 0 && t.approval.otherwise} {approverText(otherwise)}
        </p>
      )}
    </div>
  );
}
