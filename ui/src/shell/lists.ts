import { createContext, use } from "react";
import { useApi, usePages, type Pages } from "../api/client";
import type { Thread } from "../api/journal";
import type { Got } from "../api/schema";
import { useSettled } from "../components/useSettled";

interface Lists {
  threads: Pages<Thread>;
  /** How many requests need the user. */
  inbox: { count: number; refresh: () => Promise<unknown> };
}

export const ListsContext = createContext<Lists | null>(null);

/** Both are polled while the tab is visible, which leaves its connections to the page. */
export function useListsSource(search: string): Lists {
  const { data, mutate } = useApi<Got<"/inbox">>("/inbox", { refreshInterval: 4000 });
  return {
    threads: usePages(
      "/threads",
      { search: useSettled(search.trim()) },
      (last: Thread) => ({ before: last.id }),
      10_000,
    ),
    inbox: { count: data ? data.can_decide + data.unseen : 0, refresh: () => mutate() },
  };
}

/** The threads and the inbox, which the sidebar and the pages share. */
export function useLists(): Lists {
  const lists = use(ListsContext);
  if (!lists) throw new Error("useLists needs the shell");
  return lists;
}
