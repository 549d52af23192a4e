import { useState } from "react";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Dialog } from "../components/Dialog";
import { Form, Submit } from "../components/forms";
import { t } from "../i18n";
import { AddressFields, type Typed } from "./ConnectionFields";
import { pathOf, refreshLists, type System } from "./systems";

interface Props {
  system: System;
  hasSecret: boolean;
  onSaved: () => unknown;
  onClose: () => void;
}

/** Takes a system's new address and login. It stays open behind the review, so that a refusal loses nothing. */
export function AddressDialog({ system, hasSecret, onSaved, onClose }: Props) {
  const [typed, setTyped] = useState<Typed>({ url: system.address });
  const [reviewing, setReviewing] = useState(false);
  const finish = async () => {
    await refreshLists();
    onSaved();
    onClose();
  };
  return (
    <Dialog title={t.systems.move} onClose={onClose} wide>
      <Form onSubmit={() => Promise.resolve(setReviewing(true))}>
        <p className="muted">{t.systems.moveText}</p>
        <AddressFields
          type={system.type}
          hasSecret={hasSecret}
          typed={typed}
          onChange={(changed) => setTyped({ ...typed, ...changed })}
        />
        <Submit onCancel={onClose}>{t.changes.review}</Submit>
      </Form>
      {reviewing && (
        <ChangeDialog
          title={t.changes.review}
          request={{ method: "PUT", path: pathOf(system) + "/address", body: typed }}
          onSaved={finish}
          onClose={() => setReviewing(false)}
        />
      )}
    </Dialog>
  );
}
