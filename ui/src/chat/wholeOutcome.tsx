import { useEffect, useState } from "react";
import { at, get } from "../api/client";
import type { Outcome } from "../api/journal";
import { Notice, Spinner } from "../components/feedback";
import { t } from "../i18n";
import { useShownTranscript } from "./useTranscript";

interface Whole {
  loading: boolean;
  outcome?: Outcome;
  error?: Error;
}

/**
 * Loads a large result, of which the event with this number holds only the beginning. Without a number it loads nothing.
 * The result is not cached, so that closing its card frees the memory.
 */
export function useWholeOutcome(seq: number | undefined): Whole {
  const thread = useShownTranscript().events[0]?.thread ?? "";
  const [loaded, setLoaded] = useState<Omit<Whole, "loading"> & { seq: number }>();
  useEffect(() => {
    if (!seq) return;
    get<{ outcome: Outcome }>(at`/threads/${thread}/events/${String(seq)}`).then(
      ({ outcome }) => setLoaded({ seq, outcome }),
      (error: Error) => setLoaded({ seq, error }),
    );
  }, [thread, seq]);
  return seq && loaded?.seq === seq ? { ...loaded, loading: false } : { loading: Boolean(seq) };
}

/** Says that what is shown is only the beginning, for as long as that is so. */
export function RestOfResult({ whole: { loading, error } }: { whole: Whole }) {
  if (error) {
    return (
      <Notice tone="warning" details={[error.message]}>
        {t.calls.restFailed}
      </Notice>
    );
  }
  if (!loading) return null;
  return (
    <p className="activity">
      <Spinner /> {t.calls.restLoading}
    </p>
  );
}
