import { useRef, useState } from "react";

export interface Task {
  busy: boolean;
  error: Error | undefined;
  /** Runs the work unless some is under way, and keeps its error for display. */
  run: (work: () => Promise<unknown>) => void;
}

export function useTask(): Task {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const running = useRef(false);
  const run = (work: () => Promise<unknown>) => {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    void (async () => {
      try {
        await work();
        setState({ busy: false });
      } catch (error) {
        setState({ busy: false, error: error as Error });
      }
      running.current = false;
    })();
  };
  return { busy: state.busy, error: state.error, run };
}
