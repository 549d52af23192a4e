import { useSyncExternalStore } from "react";
import { useSession } from "../api/session";

/** How far a value reaches: it ends with its tab, or all tabs share it until the person logs out. */
export type Reach = "tab" | "browser";

const prefix = "werk ";
const kept = new Map<string, unknown>();
const listeners = new Set<() => void>();

const storageOf = (reach: Reach) => (reach === "tab" ? sessionStorage : localStorage);

function notify(): void {
  for (const listener of listeners) listener();
}

// Another tab has written. Without this, the two would overwrite each other's work.
addEventListener("storage", ({ key }) => {
  if (key && kept.delete(key)) notify();
});

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

// A browser that blocks site data, or has no room, throws on the use of storage. The value then lasts until a reload.
function read<T>(reach: Reach, key: string, initial: T): T {
  if (!kept.has(key)) {
    try {
      kept.set(key, JSON.parse(storageOf(reach).getItem(key) ?? "null") ?? initial);
    } catch {
      kept.set(key, initial);
    }
  }
  return kept.get(key) as T;
}

function write(reach: Reach, key: string, value: unknown): void {
  kept.set(key, value);
  notify();
  try {
    storageOf(reach).setItem(key, JSON.stringify(value));
  } catch {
    erase(reach, (other) => other === key); // A value that does not fit leaves no older one behind.
  }
}

function erase(reach: Reach, matches: (key: string) => boolean): void {
  try {
    const storage = storageOf(reach);
    for (const key of Object.keys(storage).filter(matches)) storage.removeItem(key);
  } catch {
    // Then nothing was stored.
  }
}

/** Each user has their own keys, and so has each project that is served at this address. */
function useKeys(): (name: string) => string {
  const { project, user } = useSession();
  return (name) => `${prefix}${project.name} ${user.id} ${name}`;
}

/** State that outlasts its component and a reload, so that what a person has typed is not lost. It must be JSON. */
export function useKept<T>(name: string, initial: T, reach: Reach = "tab"): [T, (update: (value: T) => T) => void] {
  const key = useKeys()(name);
  const value = useSyncExternalStore(subscribe, () => read(reach, key, initial));
  return [value, (update) => write(reach, key, update(read(reach, key, initial)))];
}

/** Returns a function that gives what the browser keeps another name. */
export function useMoveKept(): (from: string, to: string) => void {
  const keyOf = useKeys();
  return (from, to) => {
    const key = keyOf(from);
    const value = read<unknown>("browser", key, null);
    if (value !== null) write("browser", keyOf(to), value);
    write("browser", key, null);
    kept.delete(key);
  };
}

/** Erases all that is kept, for whoever uses this browser next. */
export function forgetKept(): void {
  for (const reach of ["tab", "browser"] as const) erase(reach, (key) => key.startsWith(prefix));
}
