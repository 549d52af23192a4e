import { createContext, use } from "react";
import { usePages, type Pages } from "../api/client";
import type { Thread } from "../api/journal";
import { useSettled } from "../components/useSettled";
import type { InboxItem } from "../requests/decide";

interface Lists {
  threads: Pages<Thread>;
  inbox: Pages<InboxItem>;
}

export const ListsContext = createContext<Lists | null>(null);

/** The server pushes neither list, so both are polled while the tab is visible. */
export function useListsSource(search: string): Lists {
  return {
    threads: usePages("/threads", { search: useSettled(search.trim()) }, (last: Thread) => ({ before: last.id }), 10_000),
    inbox: usePages("/requests", {}, (last: InboxItem) => ({ after: last.id }), 4000),
  };
}

/** The threads and the inbox, which the sidebar and the pages share. */
export function useLists(): Lists {
  const lists = use(ListsContext);
  if (!lists) throw new Error("useLists needs the shell");
  return lists;
}
