import { at, query } from "../api/client";
import type { Got, Item, Refined, Row } from "../api/schema";
import { t } from "../i18n";
import { percent } from "../i18n/format";

type Stored = Got<"/evals/results/{id}">;
type StoredCase = Item<Stored["cases"]>;
type StoredSample = Item<StoredCase["samples"]>;
type Compared = Got<"/evals/compare">;

export type Suite = Row<"/evals/suites">;
export type SuiteFile = Got<"/evals/suites/{suite}">;
export type WrittenCase = Item<SuiteFile["cases"]>;
export type Job = Row<"/evals/jobs">;
export type WholeJob = Got<"/evals/jobs/{id}">;
export type Call = Item<StoredSample["calls"]> | Item<StoredCase["expected"]>;
export type Sample = Refined<StoredSample, { status: "passed" | "failed" | "error"; calls: Call[] | null }>;

export type Case = Refined<
  StoredCase,
  { status: Sample["status"] | "mixed" | "skipped"; expected: Call[] | null; samples: Sample[] | null }
>;
export type Result = Refined<Stored, { id: string; cases: Case[] }>;
export type Side = Refined<Compared["before"], { id: string }>;
type Pair = Refined<Item<Compared["cases"]>, { change: "fixed" | "broken" | "same"; before: Case; after: Case }>;
export type Comparison = Refined<Compared, { before: Side; after: Side; cases: Pair[] }>;

type Score = Pick<Result, "passed" | "failed" | "score" | "low" | "high">;

/** Errors count neither for nor against, so a result of nothing else has no score. */
export const hasScore = ({ passed, failed }: Score) => passed + failed > 0;

export const score = (result: Score) => (hasScore(result) ? percent(result.score) : t.evals.noScore);
export const interval = (result: Score) =>
  hasScore(result) ? `${percent(result.low)} – ${percent(result.high)}` : "–";

/** What a result has measured. */
export type Subject = Pick<Result, "agent" | "suite">;

/** A tool's description, or one of its parameters. */
export interface Place {
  tool: string;
  parameter?: string;
}

export const isWorkflow = (agent: string) => agent.startsWith("workflow:");

export function workbenchLink({ agent, suite }: Subject, place?: Place): string {
  const page = place ? at`/workbench/${agent}/${place.tool}` : at`/workbench/${agent}`;
  return page + query({ suite, edit: place && (place.parameter ? `.${place.parameter}` : "description") });
}
