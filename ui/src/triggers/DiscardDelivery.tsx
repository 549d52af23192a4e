import { useState } from "react";
import { at, send } from "../api/client";
import { Confirm } from "../components/forms";
import { t } from "../i18n";

export function DiscardDelivery({ id, onDiscarded }: { id: string; onDiscarded: () => Promise<unknown> }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button type="button" className="button" onClick={() => setAsking(true)}>
        {t.triggers.discard}
      </button>
      {asking && (
        <Confirm
          title={t.triggers.discard}
          text={t.triggers.discardText}
          action={t.triggers.discard}
          onConfirm={() => send("POST", at`/deliveries/${id}/discard`).then(onDiscarded)}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
