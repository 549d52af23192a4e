import { at, usePolled } from "../api/client";
import type { Event, Run } from "../api/journal";
import type { Got, Refined } from "../api/schema";
import { t } from "../i18n";
import { messageText } from "../workflows/workflow";

export const runTitle = (run: Run) =>
  run.private ? t.runs.private : messageText(run.agent, run.message.slice(0, 200)) || run.agent;

export const filterNames = ["agent", "owner", "status", "since", "until"] as const;
export type RunFilter = Record<(typeof filterNames)[number], string>;

export const refreshInterval = 10_000;

type RunTimeline = Refined<Got<"/runs/{id}/timeline">, { run: Run; runs: Run[]; events: Event[] }>;

// Each poll brings the whole timeline, so a long one is read less often.
const whileUnfinished = ({ run, events }: RunTimeline) => (run.ended ? 0 : 1000 * Math.ceil(events.length / 1000));

export const useTimeline = (run: string) => usePolled(at`/runs/${run}/timeline`, whileUnfinished);
