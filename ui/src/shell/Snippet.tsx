import type { Thread } from "../api/journal";
import { parseNumber } from "../api/json";
import { forReader } from "../i18n/values";

/** A thread's snippet, with amounts and dates as its cards show them. */
function inReadersFormat({ snippet = "", snippet_values = [] }: Thread): string {
  const words = snippet.split(" ");
  const valueOf = ({ word, is_number }: (typeof snippet_values)[number]) =>
    is_number ? parseNumber(words[word]!) : words[word];
  const shown = snippet_values.map((value) => {
    const column = snippet_values.filter(({ name }) => name === value.name).map(valueOf);
    return [value.word, forReader(value.name, valueOf(value), column)] as const;
  });
  for (const [place, text] of shown) words[place] = text;
  return words.join(" ");
}

/** Where a search has found a chat, with the searched words marked where they stand as they were typed. */
export function Snippet({ thread, search }: { thread: Thread; search: string }) {
  const text = inReadersFormat(thread);
  const words = search.match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  // What the group captures comes at the odd places.
  const parts = words.length > 0 ? text.split(new RegExp(`(${words.join("|")})`, "iu")) : [text];
  return <p className="snippet muted small">{parts.map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part))}</p>;
}
