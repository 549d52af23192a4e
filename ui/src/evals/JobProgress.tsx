import { at, send } from "../api/client";
import { ErrorNotice, Notice, Spinner } from "../components/feedback";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { cost } from "../i18n/format";
import type { Job } from "./evals";

/** A job that runs, or why it has not finished. */
export function JobProgress({ job, onCancelled }: { job: Job; onCancelled: () => Promise<unknown> }) {
  const task = useTask();
  if (job.status === "interrupted") return <Notice tone="warning">{t.workbench.interrupted(job.suite)}</Notice>;
  if (job.error) {
    return (
      <Notice tone="danger" details={[job.error]}>
        {t.evals.jobFailed(job.suite)}
      </Notice>
    );
  }
  if (job.status !== "running") return null;
  const facts = [
    job.round && job.rounds && t.workbench.round(job.round, job.rounds),
    job.stage && t.workbench.stages[job.stage],
    job.total > 0 && t.outOf(job.done, job.total),
    job.kind !== "tune" && t.evals.counts(job.passed, job.failed, job.errors),
    t.workbench.spent(cost(job.cost_usd), cost(job.max_cost_usd)),
  ];
  return (
    <div className="card stack tight">
      <div className="row">
        <Spinner />
        <span className="spacer">
          <strong>{job.suite}</strong> <span className="muted">{facts.filter(Boolean).join(" · ")}</span>
        </span>
        <button
          type="button"
          className="button"
          aria-disabled={task.busy}
          onClick={() => task.run(() => send("POST", at`/evals/jobs/${job.id}/cancel`).then(() => onCancelled()))}
        >
          {t.chat.stop}
        </button>
      </div>
      <progress aria-label={job.suite} value={job.total > 0 ? job.done : undefined} max={job.total} />
      <ErrorNotice error={task.error} />
    </div>
  );
}
