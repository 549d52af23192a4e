import { useKept } from "../components/useKept";
import type { Edits } from "./agent";

/** Edits stay tied to the version on which they began, so that saving never overwrites a newer one unasked. */
export interface Draft {
  version: string;
  edits: Edits;
}

const noDraft: Draft = { version: "", edits: {} };

/** The unsaved edits of an agent. They outlast the tab. */
export function useDraft(name: string) {
  const [drafts, update] = useKept("agent drafts", [] as [string, Draft][], "browser");
  const draft = new Map(drafts).get(name) ?? noDraft;
  const without = (all: typeof drafts, ...names: string[]) => all.filter(([other]) => !names.includes(other));
  return {
    draft,
    keep: (next: Draft) => update((all) => [...without(all, name), [name, next]]),
    drop: () => update((all) => without(all, name)),
    /** Drops the edits that were saved as this version. What was typed during the save stays. */
    settle: (saved: Edits, version: string) =>
      update((all) => {
        const typed = Object.entries(new Map(all).get(name)?.edits ?? {});
        const later = typed.filter(
          ([key, value]) => JSON.stringify(value) !== JSON.stringify(saved[key as keyof Edits]),
        );
        return [...without(all, name), [name, { version, edits: Object.fromEntries(later) }]];
      }),
    /** Hands the edits on to the agent's new name. */
    moveTo: (newName: string, version = draft.version) => {
      if (draft !== noDraft) update((all) => [...without(all, name, newName), [newName, { ...draft, version }]]);
    },
  };
}
