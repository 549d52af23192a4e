import { useState } from "react";
import { ApiError, at, send } from "../api/client";
import type { Request, Schema } from "../api/journal";
import { callTitle } from "../calls/title";
import { Dialog } from "../components/Dialog";
import { Loaded, Notice } from "../components/feedback";
import { Form, Submit } from "../components/forms";
import { SchemaFields } from "../components/SchemaFields";
import { filledIn, type Drafts } from "../components/schemaValues";
import { t } from "../i18n";
import { ActionView } from "./ActionView";
import type { ControlProps } from "./decide";
import { Changes, TooLate } from "./Decided";
import { useDetails } from "./rows";
import { Technical } from "./Technical";

/** Edits a call's arguments. They can be approved only once the action that they lead to has been shown. */
export function EditDialog({ request, onVerdict, onClose }: ControlProps & { onClose: () => void }) {
  const [drafts, setDrafts] = useState<Drafts>({});
  const [preview, setPreview] = useState<Request>();
  const loaded = useDetails(request.id);
  const [refusal, setRefusal] = useState<string>();
  const tryOut = async (schema: Schema) => {
    setRefusal(undefined);
    const input = filledIn(schema, request.input, drafts);
    try {
      setPreview(await send<Request>("POST", at`/requests/${request.id}/preview`, { input }));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // A refusal's details are what the model would be told.
      setRefusal(error.details.join("\n"));
      throw new Error(error.message, { cause: error });
    }
  };
  return (
    <Dialog title={t.requests.editTitle} onClose={onClose} wide>
      <fieldset className="controls" disabled={Boolean(request.decision)}>
        {preview ? (
          <Form
            key="approve"
            onSubmit={() => onVerdict({ decision: "approve", input: preview.input, digest: preview.digest })}
          >
            <Changes asked={request.input} edited={preview.input} />
            <p>{t.requests.previewText}</p>
            {preview.action?.title && <strong>{callTitle(preview).title}</strong>}
            <ActionView action={preview.action} input={preview.input} />
            {preview.pool !== request.pool && (
              <Notice tone="warning">
                {preview.pool ? t.requests.goesToPool(preview.pool) : t.requests.goesToAsker}
              </Notice>
            )}
            <Submit onCancel={() => setPreview(undefined)} cancelLabel={t.back}>
              {t.requests.approveEdited}
            </Submit>
          </Form>
        ) : (
          <Loaded from={loaded}>
            {({ input_schema: schema = {} }) => (
              <Form onSubmit={() => tryOut(schema)}>
                <SchemaFields schema={schema} given={request.input} drafts={drafts} onChange={setDrafts} />
                <Submit onCancel={onClose}>{t.requests.preview}</Submit>
                <Technical text={refusal} />
              </Form>
            )}
          </Loaded>
        )}
      </fieldset>
      <div className="dialog-foot">
        <TooLate request={request} />
      </div>
    </Dialog>
  );
}
