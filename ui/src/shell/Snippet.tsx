/** Where a search has found a chat, with the searched words marked where they stand as they were typed. */
export function Snippet({ text, search }: { text: string; search: string }) {
  const words = search.match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  // What the group captures comes at the odd places.
  const parts = words.length > 0 ? text.split(new RegExp(`(${words.join("|")})`, "iu")) : [text];
  return <p className="snippet muted small">{parts.map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part))}</p>;
}
