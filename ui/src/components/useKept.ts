import { useReducer } from "react";

const kept = new Map<string, unknown>();

/** State that outlasts its component, so that what a person has typed survives a visit to another page. */
export function useKept<T>(key: string, initial: T): [T, (update: (value: T) => T) => void] {
  const [, redraw] = useReducer((n: number) => n + 1, 0);
  const read = () => (kept.get(key) as T | undefined) ?? initial;
  return [
    read(),
    (update) => {
      kept.set(key, update(read()));
      redraw();
    },
  ];
}
