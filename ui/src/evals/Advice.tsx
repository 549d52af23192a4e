import { Link } from "wouter";
import { at } from "../api/client";
import { Notice } from "../components/feedback";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { isWorkflow, workbenchLink, type Place, type Result, type Sample, type Subject } from "./evals";

/** Leads to the parts of tools that are at fault. */
function PlaceLinks({ subject, places }: { subject: Subject; places: Place[] }) {
  const [shown, more] = useShown(places, 8);
  const link = (place: Place) => {
    const name = [place.tool, place.parameter].filter(Boolean).join(".");
    if (isWorkflow(subject.agent)) return <code>{name}</code>;
    return (
      <Link className="mono" href={workbenchLink(subject, place)}>
        {name}
      </Link>
    );
  };
  return (
    <>
      {shown.map((place, i) => (
        <span key={i}>
          {i > 0 && ", "}
          {link(place)}
        </span>
      ))}
      {more}
    </>
  );
}

/** A wrong answer may come from misread results, such as cents taken for euros. The tools' descriptions can mend that. */
function toolsBehindWrongAnswers(samples: Sample[]): Place[] {
  const wrong = samples.filter(({ faults }) => faults?.some((fault) => fault.class === "wrong_answer"));
  const tools = new Set(wrong.flatMap(({ calls }) => calls?.map((call) => call.tool) ?? []));
  return [...tools].map((tool) => ({ tool }));
}

interface RemedyProps {
  subject: Subject;
  places: Place[];
  classes: string[];
  /** The server's words for it. */
  change: string;
  samples: Sample[];
}

/** Leads to what should change: the places at fault, or else the agent's instructions and the tools that samples have read. */
export function Remedy({ subject, places, classes, change, samples }: RemedyProps) {
  if (places.length > 0) return <PlaceLinks subject={subject} places={places} />;
  if (classes.includes("wrong_output")) return change; // it names the field
  if (isWorkflow(subject.agent)) return t.workbench.workflowSteps;
  const read = toolsBehindWrongAnswers(samples);
  return (
    <>
      <Link href={at`/agents/${subject.agent}`}>{t.workbench.instructions}</Link>
      {read.length > 0 && t.workbench.orMeaning}
      <PlaceLinks subject={subject} places={read} />
    </>
  );
}

/** What to change first. One mistake that several tools share is one finding. */
export function AdviceList({ result }: { result: Result }) {
  if (!result.advice) return null;
  const samples = result.cases.flatMap((c) => c.samples ?? []);
  return (
    <Notice tone="info">
      {t.evals.advice}
      <ul className="advice">
        {result.advice.slice(0, 5).map(({ change, classes, places = [], samples: times }, i) => (
          <li key={change + i}>
            {classes.map((name) => t.workbench.faults[name] ?? name).join(", ")} ({times}×):{" "}
            <Remedy subject={result} {...{ places, classes, change, samples }} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}
