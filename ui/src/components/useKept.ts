import { useSyncExternalStore } from "react";
import { useSession } from "../api/session";

const kept = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

// A browser that blocks site data, or has no room, throws on the use of storage. The value then lasts until a reload.
function read<T>(key: string, initial: T): T {
  if (!kept.has(key)) {
    try {
      kept.set(key, JSON.parse(sessionStorage.getItem(key) ?? "null") ?? initial);
    } catch {
      kept.set(key, initial);
    }
  }
  return kept.get(key) as T;
}

const keyOf = (user: string, name: string) => `werk ${user} ${name}`;

function write(key: string, value: unknown): void {
  kept.set(key, value);
  for (const listener of listeners) listener();
  try {
    sessionStorage.removeItem(key); // so that a value which does not fit leaves no older one behind
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The value is still in memory.
  }
}

/**
 * State that outlasts its component and a reload of the tab, so that what a person has typed is not lost.
 * Each user has their own. The value must be JSON.
 */
export function useKept<T>(name: string, initial: T): [T, (update: (value: T) => T) => void] {
  const key = keyOf(useSession().user.id, name);
  const value = useSyncExternalStore(subscribe, () => read(key, initial));
  return [value, (update) => write(key, update(read(key, initial)))];
}

/** Returns a function that gives what is kept another name. */
export function useMoveKept(): (from: string, to: string) => void {
  const { id } = useSession().user;
  return (from, to) => {
    const key = keyOf(id, from);
    const value = read<unknown>(key, null);
    if (value !== null) write(keyOf(id, to), value);
    write(key, null);
    kept.delete(key);
  };
}

/** Erases all that is kept, for whoever uses this tab next. */
export function forgetKept(): void {
  try {
    sessionStorage.clear();
  } catch {
    // Then nothing was stored.
  }
}
