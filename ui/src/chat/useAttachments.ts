import { inOneLine, upload } from "../api/client";
import type { StoredFile } from "../api/journal";
import { useKept, type Reach } from "../components/useKept";
import { t } from "../i18n";
import { explain } from "../i18n/explain";

export interface Attachment {
  id: string;
  name: string;
  stored?: StoredFile;
  error?: string;
}

const maxMiB = 100;

/** The uploads that this page has begun. A reload ends those that are under way. */
const begun = new Set<string>();

async function store(file: File): Promise<Pick<Attachment, "stored" | "error">> {
  if (file.size > maxMiB * 2 ** 20)
    return { error: explain({ code: "file_too_large", params: { mib: String(maxMiB) } }) };
  try {
    return { stored: await upload<StoredFile>("/uploads", file) };
  } catch (error) {
    return { error: inOneLine(error as Error) };
  }
}

/** Files for the next message of a thread, a new chat or a case. Each is uploaded as soon as it is added. */
export function useAttachments(thread = "", reach: Reach = "tab") {
  const [items, update] = useKept<Attachment[]>(`attachments ${thread}`, [], reach);
  const add = async (file: File) => {
    const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
    begun.add(id);
    update((all) => [...all, { id, name: file.name }]);
    const result = await store(file);
    update((all) => all.map((item) => (item.id === id ? { ...item, ...result } : item)));
  };
  return {
    items: items.map((item) =>
      item.stored || begun.has(item.id) ? item : { error: t.chat.uploadInterrupted, ...item },
    ),
    add: (files: File[]) => files.forEach((file) => void add(file)),
    remove: (gone: Attachment[]) => update((all) => all.filter((item) => !gone.some(({ id }) => id === item.id))),
  };
}

export type Attachments = ReturnType<typeof useAttachments>;
