import { Link } from "wouter";
import { at } from "../api/client";
import { Notice } from "../components/feedback";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { isWorkflow, workbenchLink, type Place, type Result, type Subject } from "./evals";

/** Leads to the part of a tool that is at fault. */
export function PlaceLink({ subject, place }: { subject: Subject; place: Place }) {
  const name = [place.tool, place.parameter].filter(Boolean).join(".");
  if (isWorkflow(subject.agent)) return <code>{name}</code>;
  return (
    <Link className="mono" href={workbenchLink(subject, place)}>
      {name}
    </Link>
  );
}

/** What to change first. One mistake that several tools share is one finding. */
export function AdviceList({ result }: { result: Result }) {
  if (!result.advice) return null;
  return (
    <Notice tone="info">
      {t.evals.advice}
      <ul className="advice">
        {result.advice.slice(0, 5).map((advice) => (
          <Finding key={advice.change} subject={result} advice={advice} />
        ))}
      </ul>
    </Notice>
  );
}

function Finding({ subject, advice }: { subject: Subject; advice: NonNullable<Result["advice"]>[number] }) {
  const [places, more] = useShown(advice.places ?? [], 8);
  const kinds = advice.classes.map((name) => t.workbench.faults[name] ?? name).join(", ");
  return (
    <li>
      {kinds} ({advice.samples}×):{" "}
      {places.map((place, i) => (
        <span key={i}>
          {i > 0 && ", "}
          <PlaceLink subject={subject} place={place} />
        </span>
      ))}
      {places.length === 0 &&
        (isWorkflow(subject.agent) ? advice.change : <Link href={at`/agents/${subject.agent}`}>{advice.change}</Link>)}
      {more}
    </li>
  );
}
