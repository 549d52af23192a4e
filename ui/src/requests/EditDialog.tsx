import { useState } from "react";
import { at, send } from "../api/client";
import type { Request } from "../api/journal";
import { callTitle } from "../calls/title";
import { Dialog } from "../components/Dialog";
import { Loaded } from "../components/feedback";
import { Form, Submit } from "../components/forms";
import { SchemaFields } from "../components/SchemaFields";
import { filledIn, type Drafts } from "../components/schemaValues";
import { t } from "../i18n";
import { ActionView } from "./ActionView";
import { useRequest } from "./decide";
import type { ControlProps } from "./decide";

/** Edits a call's arguments. They can be approved only once the action that they lead to has been shown. */
export function EditDialog({ request, onVerdict, onClose }: ControlProps & { onClose: () => void }) {
  const [drafts, setDrafts] = useState<Drafts>({});
  const [preview, setPreview] = useState<Request>();
  const loaded = useRequest(request.id);
  return (
    <Dialog title={t.requests.editTitle} onClose={onClose} wide>
      {preview ? (
        <Form
          key="approve"
          onSubmit={() => onVerdict({ decision: "approve", input: preview.input, digest: preview.digest }).then(onClose)}
        >
          <p>{t.requests.previewText}</p>
          {preview.action?.title && <strong>{callTitle(preview).title}</strong>}
          <ActionView action={preview.action} input={preview.input} />
          <Submit onCancel={() => setPreview(undefined)} cancelLabel={t.back}>
            {t.requests.approveEdited}
          </Submit>
        </Form>
      ) : (
        <Loaded from={loaded}>
          {({ input_schema: schema = {} }) => (
            <Form
              onSubmit={async () => {
                const input = filledIn(schema, request.input, drafts);
                setPreview(await send<Request>("POST", at`/requests/${request.id}/preview`, { input }));
              }}
            >
              <SchemaFields schema={schema} given={request.input} drafts={drafts} onChange={setDrafts} />
              <Submit onCancel={onClose}>{t.requests.preview}</Submit>
            </Form>
          )}
        </Loaded>
      )}
    </Dialog>
  );
}
