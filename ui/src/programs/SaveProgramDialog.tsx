import { useState } from "react";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { t } from "../i18n";

export function SaveProgramDialog({ run, onClose }: { run: string; onClose: () => void }) {
  const [body, setBody] = useState<object>();
  const [file, setFile] = useState<string>();
  return (
    <Dialog title={t.programs.save} onClose={onClose}>
      {body && (
        <ChangeDialog<{ file: string }>
          title={t.changes.review}
          request={{ method: "POST", path: "/workflows", body }}
          onSaved={(made) => setFile(made.file)}
          onClose={() => setBody(undefined)}
        />
      )}
      {file ? (
        <Notice tone="success">{t.programs.saved(file)}</Notice>
      ) : (
        <Form onSubmit={({ name, description }) => Promise.resolve(setBody({ run, name, description }))}>
          <p className="muted">{t.programs.saveText}</p>
          <Field label={t.programs.name} hint={t.programs.nameHint}>
            <input name="name" required maxLength={50} pattern="\w[\w\-]*" autoComplete="off" />
          </Field>
          <Field label={t.programs.description}>
            <input name="description" autoComplete="off" />
          </Field>
          <Submit onCancel={onClose}>{t.save}</Submit>
        </Form>
      )}
    </Dialog>
  );
}
