import { useState } from "react";
import useSWR, { mutate, type SWRConfiguration } from "swr";
import useSWRInfinite from "swr/infinite";
import { t } from "../i18n";
import { explain } from "../i18n/explain";
import { parseJson, printJson } from "./json";
import type { Schemas } from "./schema";

export const base = "/api/v1";

/** An error as the server sends it. */
export type Problem = Schemas["Problem"];

// Their wording does not say what to change, so the server's own words go with it.
const needDetails = [
  ...["invalid", "config", "conflict", "too_large", "edit_refused", "form_invalid"],
  ...["change_breaks", "change_files_broken", "change_not_written", "change_stops_agent", "change_only_in_files"],
];

/** A refusal by the server or, with status 0, a failure to reach it, in the reader's language. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;
  readonly details: string[];

  constructor({ status, code, message, details = [message], reason }: Problem) {
    const [explained, general] = [explain(reason), t.errors[code]];
    super(explained ?? general ?? message);
    this.status = status;
    this.code = code;
    this.details = needDetails.includes(explained && reason ? reason.code : code) ? details : [];
  }
}

/** An error on one line, for a list of several. */
export const inOneLine = (error: Error) =>
  [error.message, ...(error instanceof ApiError ? error.details : [])].join(" ");

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export async function send<T = void>(
  method: Method,
  path: string,
  body?: object,
  headers: Record<string, string> = {},
): Promise<T> {
  const json = body !== undefined && !(body instanceof FormData);
  let response: Response, text: string;
  try {
    response = await fetch(base + path, {
      method,
      headers: json ? { ...headers, "Content-Type": "application/json" } : headers,
      body: json ? printJson(body) : body,
    });
    text = await response.text();
  } catch (error) {
    throw new ApiError({ status: 0, code: "offline", message: String(error) });
  }
  if (response.ok) return (text ? parseJson<T>(text) : undefined) as T;
  if (!response.headers.get("Content-Type")?.includes("json")) {
    const { status } = response; // from a proxy
    throw new ApiError({
      status,
      code: status >= 500 ? "offline" : status === 413 ? "too_large" : "",
      message: `HTTP ${status}`,
    });
  }
  const problem = JSON.parse(text) as Problem;
  if (problem.code === "unauthorized") void mutate("/session");
  throw new ApiError(problem);
}

export const get = <T>(path: string) => send<T>("GET", path);

export function upload<T>(path: string, file: File): Promise<T> {
  const form = new FormData();
  form.append("file", file);
  return send<T>("POST", path, form);
}

/** A template tag that keeps each value within its path segment. */
export const at = (parts: TemplateStringsArray, ...values: string[]) =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** A query string without the empty parameters. */
export function query(parameters: Record<string, string | number | undefined>): string {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `?${new URLSearchParams(given).toString()}` : "";
}

const defaults: Pick<SWRConfiguration, "dedupingInterval" | "onErrorRetry"> = {
  dedupingInterval: 0,
  // Polling pauses after an error, so the wait must stay short however long the server was away.
  onErrorRetry: (error, _key, _config, retry, attempt) => {
    const passing = error instanceof ApiError && (error.status === 0 || error.status >= 500);
    if (passing) setTimeout(() => void retry(attempt), Math.min(500 * attempt.retryCount, 5000));
  },
};

export function useApi<T>(path: string | null, config?: SWRConfiguration<T, Error>) {
  return useSWR<T, Error>(path, get, { ...defaults, ...config });
}

/** Data that is read again after as many milliseconds as `interval` says, for as long as that is not 0. */
export function usePolled<T>(path: string, interval: (data: T) => number) {
  // SWR takes such a function too, but never asks it again once it has said 0.
  const [refreshInterval, setRefreshInterval] = useState(0);
  const loaded = useApi<T>(path, { refreshInterval, keepPreviousData: true });
  const wanted = loaded.data === undefined ? 0 : interval(loaded.data);
  if (wanted !== refreshInterval) setRefreshInterval(wanted);
  return loaded;
}

export interface Pages<T> {
  data: T[] | undefined;
  error: Error | undefined;
  /** Loads the next page, if there may be one. */
  more: (() => void) | undefined;
  refresh: () => Promise<unknown>;
}

const pageSize = 50;

/** A list that is read page by page. `cursor` gives the parameter that asks for the rows past one. */
export function usePages<T>(
  path: string,
  filter: Record<string, string>,
  cursor: (last: T) => Record<string, string>,
  refreshInterval = 0,
): Pages<T> {
  const { data, error, setSize, mutate } = useSWRInfinite<T[], Error>(
    (_, previous: T[] | null) => {
      const last = previous?.[pageSize - 1];
      return previous && !last ? null : path + query({ ...filter, ...(last && cursor(last)), limit: pageSize });
    },
    get,
    { ...defaults, refreshInterval, keepPreviousData: true, revalidateAll: true },
  );
  const more = data?.at(-1)?.length === pageSize ? () => void setSize(data.length + 1) : undefined;
  return { data: data?.flat(), error, more, refresh: () => mutate() };
}
