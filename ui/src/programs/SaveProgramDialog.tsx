import { useState } from "react";
import { send } from "../api/client";
import { Code } from "../components/Code";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { t } from "../i18n";

export function SaveProgramDialog({ run, onClose }: { run: string; onClose: () => void }) {
  const [made, setMade] = useState<{ file: string; text: string; saved: boolean }>();
  return (
    <Dialog title={t.programs.save} onClose={onClose} wide={made !== undefined}>
      {made ? (
        <div className="stack">
          <Notice tone={made.saved ? "success" : "warning"}>
            {made.saved ? t.programs.saved(made.file) : t.programs.readOnly(made.file)}
          </Notice>
          <Code text={made.text} language="yaml" label={made.file} />
        </div>
      ) : (
        <Form onSubmit={async ({ name, description }) => setMade(await send("POST", "/workflows", { run, name, description }))}>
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
