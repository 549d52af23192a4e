import { t } from "../i18n";
import { Code } from "./Code";
import { Dialog } from "./Dialog";

/** Shows an edit that could not be saved, because the project's folder is read-only. */
export function Unsaved({ diff, onClose }: { diff: string; onClose: () => void }) {
  return (
    <Dialog title={t.agents.diffTitle} onClose={onClose} wide>
      <div className="stack">
        <p>{t.agents.diffText}</p>
        <Code text={diff} />
      </div>
    </Dialog>
  );
}
