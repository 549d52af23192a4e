import { KeyRound } from "lucide-react";
import { useState } from "react";
import { at } from "../api/client";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Dialog } from "../components/Dialog";
import { Badge } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { t } from "../i18n";
import { refreshLists, type Secret } from "./systems";

export function SecretList({ secrets, onSaved }: { secrets: Secret[]; onSaved?: () => unknown }) {
  const [open, setOpen] = useState<string>();
  return (
    <div className="calls">
      {secrets.map(({ name, missing, empty, fixed, systems = [], models = [] }) => (
        <div key={name} className="secret-row" role="group" aria-label={name}>
          <KeyRound />
          <div>
            <span className="chips">
              <span className="mono">{name}</span>
              {missing && <Badge tone="warning">{t.systems.missing}</Badge>}
            </span>
            <small>{[...models, ...systems.map((system) => system.replace(/^\w+\//, ""))].join(", ")}</small>
            {fixed && <small>{t.systems.fixed}</small>}
          </div>
          {!fixed && (
            <button type="button" className="button" onClick={() => setOpen(name)}>
              {empty ? t.systems.putIn : t.systems.replace}
            </button>
          )}
        </div>
      ))}
      {open && <SecretDialog name={open} onSaved={onSaved} onClose={() => setOpen(undefined)} />}
    </div>
  );
}

interface DialogProps {
  name: string;
  onSaved?: () => unknown;
  onClose: () => void;
}

/** Takes a password, token or key. It stays open behind the review, so that a refusal loses nothing. */
export function SecretDialog({ name, onSaved, onClose }: DialogProps) {
  const [value, setValue] = useState<string>();
  const finish = async () => {
    await Promise.all([refreshLists(), onSaved?.()]);
    onClose();
  };
  return (
    <Dialog title={name} onClose={onClose}>
      <Form onSubmit={(fields) => Promise.resolve(setValue(fields.value))}>
        <Field label={t.systems.secret} hint={t.systems.secretHint}>
          <input name="value" type="password" required autoComplete="new-password" />
        </Field>
        <Submit onCancel={onClose}>{t.changes.review}</Submit>
      </Form>
      {value && (
        <ChangeDialog
          title={t.changes.review}
          request={{ method: "PUT", path: at`/secrets/${name}`, body: { value } }}
          onSaved={finish}
          onClose={() => setValue(undefined)}
        />
      )}
    </Dialog>
  );
}
