import { useState } from "react";
import { useSearchParams } from "wouter";
import { at, send, useApi } from "../api/client";
import { useKept } from "../components/useKept";
import { useTask } from "../components/useTask";
import type { Job, Suite, WholeJob } from "../evals/evals";
import { signature, type Edit } from "./draft";

interface Kept {
  suite?: string;
  /** The last job that this person has started here. */
  job?: string;
  casesChanged?: boolean;
  /** The proposal of that job has been put into the draft. */
  taken?: boolean;
}

const nothingKept: Kept = {};

export type Measuring = ReturnType<typeof useMeasuring>;

/** The chosen suite of an agent, and the job that measures its draft. */
export function useMeasuring(agent: string, edits: Edit[]) {
  const [kept, keep] = useKept(`measuring of ${agent}`, nothingKept);
  const [search, setSearch] = useSearchParams();
  const [repeat, setRepeat] = useState(1);
  const task = useTask();

  const suites = useApi<Suite[]>("/evals/suites").data?.filter((suite) => !suite.workflow);
  const named = (name: string | null | undefined) => suites?.find((suite) => suite.name === name);
  const own = suites?.find((suite) => suite.agent === agent);
  const chosen = search.get("suite") ?? kept.suite;
  const suite = chosen === agent ? named(agent) : (named(chosen) ?? own ?? named(agent));
  const suiteName = suite?.name ?? agent;

  const id = search.get("job") ?? kept.job;
  const [refreshInterval, setRefreshInterval] = useState(0);
  const polled = useApi<WholeJob>(id ? at`/evals/jobs/${id}` : null, { refreshInterval });
  const running = polled.data?.status === "running";
  if (running !== refreshInterval > 0) setRefreshInterval(running ? 500 : 0);

  const follow = (job: string | undefined) => {
    keep(() => ({ suite: suiteName, job }));
    if (search.has("job")) setSearch({}, { replace: true });
  };
  const start = async (request: object) => {
    follow((await send<Job>("POST", "/evals/jobs", { suite: suiteName, agent, repeat, ...request })).id);
  };
  const isKept = id === kept.job;
  const isOfDraft = signature(polled.data?.edits ?? []) === signature(edits);
  return {
    suites,
    suite,
    suiteName,
    chooseSuite: (name: string) => {
      keep((now) => ({ ...now, suite: name }));
      setSearch({}, { replace: true });
    },
    repeat,
    setRepeat,
    job: polled.data,
    isOfDraft,
    /** Forgets a result that does not hold for the files, once the draft is kept. */
    noteKept: () => isOfDraft || running || follow(undefined),
    refresh: () => polled.mutate(),
    canStart: !!suite?.cases && !running && !task.busy,
    error: task.error,
    run: (fresh = false) => task.run(() => start({ edits, fresh })),
    tune: (tune_rounds: number, max_cost_usd: number) => start({ tune_rounds, max_cost_usd }),
    casesChanged: isKept && kept.casesChanged,
    noteChangedCases: () => keep((now) => ({ ...now, casesChanged: true })),
    taken: isKept && kept.taken,
    noteTaken: () => keep((now) => ({ ...now, job: id, taken: true })),
    /** Stops and forgets what measures a draft that is dropped. */
    forgetDraft: () => {
      if (!polled.data?.edits) return;
      if (running) task.run(() => send("POST", at`/evals/jobs/${polled.data!.id}/cancel`));
      follow(undefined);
    },
  };
}
