import { FileText } from "lucide-react";
import { at, base } from "../api/client";
import type { StoredFile } from "../api/journal";
import { size } from "../i18n/format";

export const fileAddress = (file: StoredFile) => base + at`/files/${file.id}`;

export function FileLinks({ files }: { files: StoredFile[] | undefined }) {
  if (!files?.length) return null;
  return (
    <div className="chips">
      {files.map((file) => (
        <a key={file.id} className="chip" href={fileAddress(file)} download={file.name}>
          <FileText /> <span className="truncate">{file.name}</span> <small>{size(file.size)}</small>
        </a>
      ))}
    </div>
  );
}
