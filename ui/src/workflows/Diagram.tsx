import {
  Bot,
  Braces,
  CornerDownRight,
  Layers,
  Repeat,
  Sparkles,
  Split,
  Workflow,
  Wrench,
  type LucideIcon,
} from "lucide-react";
import { callState, stateTones, type CallState } from "../calls/state";
import type { RunNode } from "../chat/transcript";
import { Badge } from "../components/feedback";
import { t } from "../i18n";
import type { Step } from "./workflow";

type Tallies = Map<string, Map<CallState, number>>;

/** Counts each step's calls by state. A call's ID is its step's, with ".INDEX" for each loop around it. */
function tally(run: RunNode | undefined): Tallies {
  const tallies: Tallies = new Map();
  for (const call of run?.calls.values() ?? []) {
    const [step, state] = [call.id.replace(/(\.\d+)+$/, ""), callState(call)];
    const counts = tallies.get(step) ?? new Map<CallState, number>();
    tallies.set(step, counts.set(state, (counts.get(state) ?? 0) + 1));
  }
  return tallies;
}

/** A workflow's steps from top to bottom, with how far a run has come. */
export function Diagram({ steps, run }: { steps: Step[]; run?: RunNode }) {
  return (
    <div className="diagram" role="group" aria-label={t.workflows.diagram}>
      <span className="terminal">{t.workflows.begin}</span>
      <Steps steps={steps} tallies={tally(run)} />
      <span className="terminal end">{t.workflows.end}</span>
    </div>
  );
}

function Steps({ steps, tallies }: { steps: Step[]; tallies: Tallies }) {
  return (
    <ol className="steps">
      {steps.map((step) => (
        <li key={step.id}>
          <Box step={step} tallies={tallies} />
        </li>
      ))}
    </ol>
  );
}

const icons = { tool: Wrench, prompt: Sparkles, agent: Bot, workflow: Workflow, program: Braces, steps: Layers };

function Box({ step, tallies }: { step: Step; tallies: Tallies }) {
  const Icon = icons[step.kind];
  const counts = [...(tallies.get(step.id) ?? [])];
  return (
    <div className={step.for_each ? "step repeated" : "step"}>
      <div className="row">
        <Icon />
        <strong className="spacer">{step.id}</strong>
        {step.effect === "write" && <Badge tone="warning">{t.tools.writes}</Badge>}
      </div>
      {step.target && (
        <p
          className={{ prompt: "muted small clamp", program: "muted mono clamp" }[step.kind as string] ?? "muted mono"}
        >
          {step.target}
        </p>
      )}
      {step.for_each && <Note icon={Repeat} text={t.workflows.forEach} code={step.for_each} />}
      {step.if && <Note icon={Split} text={t.workflows.onlyIf} code={step.if} />}
      {step.steps && <Steps steps={step.steps} tallies={tallies} />}
      {step.error_steps && (
        <>
          <Note icon={CornerDownRight} text={t.workflows.onError} />
          <Steps steps={step.error_steps} tallies={tallies} />
        </>
      )}
      {step.on_error === "continue" && <Note icon={CornerDownRight} text={t.workflows.carriesOn} />}
      {counts.length > 0 && (
        <div className="chips">
          {counts.map(([state, n]) => (
            <Badge key={state} tone={stateTones[state]}>
              {(n > 1 || step.for_each) && `${n} × `}
              {t.calls.states[state]}
            </Badge>
          ))}
        </div>
      )}
    </div>
  );
}

function Note({ icon: Icon, text, code }: { icon: LucideIcon; text: string; code?: string }) {
  return (
    <p className="standing">
      <Icon />
      <span>
        {text} <code>{code}</code>
      </span>
    </p>
  );
}
