import { Play, Sparkles } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { at, query, useApi } from "../api/client";
import { Dialog } from "../components/Dialog";
import { Badge, ErrorNotice, Loaded, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { Section } from "../components/Page";
import { PositiveInput } from "../components/PositiveInput";
import { AdviceList } from "../evals/Advice";
import { BeforeAndAfter } from "../evals/BeforeAndAfter";
import { CaseRows } from "../evals/CaseRow";
import { hasScore, interval, score, type Comparison, type Result, type WholeJob } from "../evals/evals";
import { FieldScores } from "../evals/FieldScores";
import { JobProgress } from "../evals/JobProgress";
import { t } from "../i18n";
import { cost } from "../i18n/format";
import type { Edit } from "./draft";
import type { Measuring } from "./useMeasuring";

interface Props {
  measuring: Measuring;
  drafting: boolean;
  /** The draft has a mistake. */
  blocked: boolean;
  onProposal: (edits: Edit[]) => void;
}

export function Measurement(props: Props) {
  const { measuring, drafting, blocked } = props;
  const { suites, suite, suiteName, job } = measuring;
  const [tuning, setTuning] = useState(false);
  if (!suites?.length) return null;
  const ended = job && job.status !== "running";
  const ofOtherDraft = drafting && !measuring.isOfDraft;
  // A result pushes the cases out of sight.
  const toCases = ended && (
    <button type="button" className="link" onClick={() => document.querySelector(".case-list")?.scrollIntoView()}>
      {t.workbench.toCases}
    </button>
  );
  return (
    <Section title={t.workbench.measure} actions={toCases}>
      <div className="measure-controls">
        <Field label={t.evals.suite}>
          <select value={suiteName} onChange={(event) => measuring.chooseSuite(event.target.value)}>
            {[...new Set([...suites.map(({ name }) => name), suiteName])].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
        <Field label={t.evals.repeat}>
          <select value={measuring.repeat} onChange={(event) => measuring.setRepeat(Number(event.target.value))}>
            {[1, 3, 5, 10].map((times) => (
              <option key={times}>{times}</option>
            ))}
          </select>
        </Field>
      </div>
      <div className="actions">
        <button
          type="button"
          className={drafting ? "button" : "button primary"}
          disabled={!measuring.canStart || blocked}
          onClick={() => measuring.run()}
        >
          <Play /> {t.workbench.run}
        </button>
        <button type="button" className="button" disabled={!measuring.canStart} onClick={() => setTuning(true)}>
          <Sparkles /> {t.workbench.tune}
        </button>
      </div>
      {suite?.error && <Notice tone="danger">{suite.error}</Notice>}
      {!drafting && <ErrorNotice error={measuring.error} />}
      {!job && <p className="muted small">{t.evals.startText}</p>}
      {job && <JobProgress job={job} onCancelled={measuring.refresh} />}
      {job?.status === "cancelled" && <Notice tone="neutral">{t.workbench.cancelled}</Notice>}
      {ended && job.result && ofOtherDraft && <Notice tone="warning">{t.workbench.otherDraft}</Notice>}
      {ended && measuring.casesChanged && <Notice tone="warning">{t.workbench.otherCases}</Notice>}
      {ended && job.result && (
        <Outcome job={job} onFresh={drafting && !blocked ? () => measuring.run(true) : undefined} />
      )}
      {ended && job.tuning && <Proposal {...props} job={job} tuning={job.tuning} />}
      {tuning && <TuneDialog measuring={measuring} drafting={drafting} onClose={() => setTuning(false)} />}
    </Section>
  );
}

function Outcome({ job, onFresh }: { job: WholeJob; onFresh?: () => void }) {
  const once = { revalidateOnFocus: false };
  const result = useApi<Result>(at`/evals/results/${job.result!}`, once);
  const compared = useApi<Comparison>(
    job.before ? "/evals/compare" + query({ before: job.before, after: job.result }) : null,
    once,
  );
  return (
    <Loaded from={job.before && !compared.data && !compared.error ? {} : result}>
      {(result: Result) => (
        <>
          {result.stopped && <Notice tone="warning">{result.stopped}</Notice>}
          <ErrorNotice error={compared.error} />
          {compared.data ? (
            <BeforeAndAfter comparison={compared.data} suite={job.suite}>
              <AdviceList result={result} />
            </BeforeAndAfter>
          ) : (
            <OneResult result={result} />
          )}
          {job.reused && (
            <p className="muted small">
              {t.workbench.reused}{" "}
              {onFresh && (
                <button type="button" className="link" onClick={onFresh}>
                  {t.workbench.runBoth}
                </button>
              )}
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

function OneResult({ result }: { result: Result }) {
  const failingFirst = result.cases.toSorted((a, b) => Number(a.status === "passed") - Number(b.status === "passed"));
  const firstError = result.cases.flatMap((c) => c.samples ?? []).find((sample) => sample.error)?.error;
  const details = [hasScore(result) && t.evals.interval(interval(result)), firstError].filter(
    (line): line is string => !!line,
  );
  return (
    <>
      <Notice tone={result.failed + result.errors > 0 ? "warning" : "success"} details={details}>
        {score(result)}: {t.evals.counts(result.passed, result.failed, result.errors)}
      </Notice>
      <AdviceList result={result} />
      <CaseRows subject={result} cases={failingFirst} atFirst={10} />
      <FieldScores sides={[result.fields]} />
    </>
  );
}

function Proposal({
  job,
  tuning,
  measuring,
  drafting,
  onProposal,
}: Props & { job: WholeJob; tuning: NonNullable<WholeJob["tuning"]> }) {
  const offered = !!job.edits && !measuring.taken;
  const take = () => {
    measuring.noteTaken();
    onProposal(job.edits ?? []);
  };
  // What was typed while the tuning ran is replaced only on request.
  const arrive = useEffectEvent(() => offered && !drafting && take());
  useEffect(() => void arrive(), [job.id]);
  return (
    <>
      <Notice tone={job.edits ? "success" : "neutral"} details={tuning.stopped ? [tuning.stopped] : undefined}>
        {job.edits ? t.workbench.proposed : t.workbench.nothingProposed} {t.workbench.costed(cost(job.cost_usd))}
      </Notice>
      {offered && drafting && (
        <div className="actions">
          <button type="button" className="button" onClick={take}>
            {t.workbench.takeProposal}
          </button>
        </div>
      )}
      <ul className="calls trials">
        {tuning.trials.map(({ edit, kept, outcome, why }, i) => (
          <li key={i}>
            <Badge tone={kept ? "success" : "neutral"}>{t.workbench.trials[outcome] ?? outcome}</Badge>{" "}
            <span className="mono">
              {edit.changes.map(({ tool, parameter }) => [tool, parameter].filter(Boolean).join(".")).join(", ")}
            </span>
            <p className="muted small">{why}</p>
          </li>
        ))}
      </ul>
      {tuning.overall && <BeforeAndAfter comparison={tuning.overall as Comparison} suite={job.suite} tuned />}
    </>
  );
}

function TuneDialog({
  measuring,
  drafting,
  onClose,
}: {
  measuring: Measuring;
  drafting: boolean;
  onClose: () => void;
}) {
  const [budget, setBudget] = useState(2);
  return (
    <Dialog title={t.workbench.tune} onClose={onClose}>
      <Form onSubmit={({ rounds }) => measuring.tune(Number(rounds), budget).then(onClose)}>
        <p className="muted">{t.workbench.tuneText}</p>
        {drafting && <Notice tone="info">{t.workbench.tuneIgnoresDraft}</Notice>}
        <Field label={t.workbench.rounds}>
          <input name="rounds" type="number" min={1} max={20} defaultValue={3} required />
        </Field>
        <Field label={t.workbench.budget}>
          <PositiveInput label={t.workbench.budget} value={budget} onChange={setBudget} />
        </Field>
        <Submit onCancel={onClose}>{t.start}</Submit>
      </Form>
    </Dialog>
  );
}
