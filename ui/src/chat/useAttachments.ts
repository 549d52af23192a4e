import { useState } from "react";
import { upload } from "../api/client";
import type { StoredFile } from "../api/journal";
import { t } from "../i18n";

export interface Attachment {
  file: File;
  stored?: StoredFile;
  error?: string;
}

const maxBytes = 100 * 2 ** 20;

/** Files for the next message. Each is uploaded as soon as it is added. */
export function useAttachments() {
  const [items, setItems] = useState<Attachment[]>([]);
  const settle = (settled: Attachment) => setItems((all) => all.map((item) => (item.file === settled.file ? settled : item)));
  return {
    items,
    add: (files: File[]) => {
      setItems((all) => [...all, ...files.map((file) => ({ file }))]);
      for (const file of files) {
        if (file.size > maxBytes) settle({ file, error: t.chat.tooLarge("100 MiB") });
        else {
          upload<StoredFile>("/uploads", file).then(
            (stored) => settle({ file, stored }),
            (error: Error) => settle({ file, error: error.message }),
          );
        }
      }
    },
    remove: (files: File[]) => setItems((all) => all.filter((item) => !files.includes(item.file))),
  };
}

export type Attachments = ReturnType<typeof useAttachments>;
