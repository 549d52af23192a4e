import { Code } from "../components/Code";
import { Dialog } from "../components/Dialog";
import { t } from "../i18n";

/** Shows a token or a link that cannot be shown again. */
export function Secret({
  title,
  text,
  secret,
  onClose,
}: {
  title: string;
  text: string;
  secret: string;
  onClose: () => void;
}) {
  return (
    <Dialog title={title} onClose={onClose}>
      <div className="stack secret">
        <p>{text}</p>
        <Code text={secret} wrap />
        <div className="actions">
          <button type="button" className="button primary" onClick={onClose}>
            {t.done}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
