import type { End } from "../api/journal";
import { isObject, type Json } from "../api/json";
import type { LosslessNumber } from "lossless-json";

export interface ChartData {
  type: string;
  title?: string;
  x: string;
  labels: string[];
  series: { name: string; values: (number | LosslessNumber | null)[] }[];
}

/** The output of a program's run. */
export interface Output {
  value?: Json;
  log?: string;
  charts?: ChartData[];
  error?: string;
  line?: number;
}

export function outputOf(end: End | undefined): Output {
  return isObject(end?.output) ? end.output : {};
}
