import { useState } from "react";
import { send, useApi } from "../api/client";
import { Code } from "../components/Code";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { t } from "../i18n";
import type { Suite } from "./evals";

export function AddCaseDialog({ run, agent, onClose }: { run: string; agent: string; onClose: () => void }) {
  const suites = useApi<Suite[]>("/evals/suites").data?.filter((suite) => suite.agent === agent);
  const [added, setAdded] = useState<{ file: string; text: string }>();
  return (
    <Dialog title={t.evals.addCase} onClose={onClose}>
      {added ? (
        <div className="stack">
          <Notice tone="success">{t.evals.added(added.file)}</Notice>
          <Code text={added.text} wrap />
        </div>
      ) : (
        <Form onSubmit={async ({ suite }) => setAdded(await send("POST", "/evals/cases", { run, suite }))}>
          <p className="muted">{t.evals.addCaseText}</p>
          <Field label={t.evals.suite} hint={t.evals.suiteHint}>
            <input name="suite" list="suites" defaultValue={agent} required autoComplete="off" />
          </Field>
          <datalist id="suites">
            {suites?.map(({ name }) => (
              <option key={name} value={name} />
            ))}
          </datalist>
          <Submit onCancel={onClose}>{t.add}</Submit>
        </Form>
      )}
    </Dialog>
  );
}
