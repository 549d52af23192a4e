import { FileText, Paperclip, X } from "lucide-react";
import { Attached } from "../chat/Composer";
import type { Attachments } from "../chat/useAttachments";
import { FilePicker } from "../components/DropZone";
import { IconButton } from "../components/IconButton";
import { t } from "../i18n";

interface Props {
  /** The attachments that the case has already. */
  paths: string[];
  onPaths: (paths: string[]) => void;
  uploads: Attachments;
}

export function CaseFiles({ paths, onPaths, uploads }: Props) {
  const nameOf = (path: string) => path.replace(/^.*[/\\]/, "");
  return (
    <div className="stack tight">
      <div className="chips">
        <FilePicker
          onFiles={uploads.add}
          button={(open) => (
            <button type="button" className="button" onClick={open}>
              <Paperclip /> {t.workbench.attach}
            </button>
          )}
        />
        {paths.map((path, i) => (
          <span key={i} className="chip">
            <FileText /> <span className="truncate">{nameOf(path)}</span>
            <IconButton icon={X} label={t.remove(nameOf(path))} onClick={() => onPaths(paths.toSpliced(i, 1))} />
          </span>
        ))}
      </div>
      <Attached attachments={uploads} />
    </div>
  );
}
