import { at, base, query } from "../api/client";
import type { Got, Item, Refined } from "../api/schema";

type DocumentState = "ready" | "waiting" | "unreadable" | "failed";
type Described = Got<"/knowledge/{source}">;

export type KnowledgeDocument = Refined<Item<Described["documents"]>, { state: DocumentState }>;
export type KnowledgeSource = Refined<
  Described,
  { counts: Record<DocumentState, number>; documents?: KnowledgeDocument[] }
>;
export type SearchResults = Got<"/knowledge/{source}/search">;

export const documentAddress = (source: string, path: string, page?: number) =>
  base + at`/knowledge/${source}/file` + query({ path }) + (page ? `#page=${page}` : "");
