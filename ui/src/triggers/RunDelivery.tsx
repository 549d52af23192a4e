import { useState } from "react";
import { at, send } from "../api/client";
import { Confirm } from "../components/forms";
import { t } from "../i18n";

interface Props {
  id: string;
  /** Whether it has had a run. */
  again: boolean;
  onStarted: () => Promise<unknown>;
}

export function RunDelivery({ id, again, onStarted }: Props) {
  const [asking, setAsking] = useState(false);
  const label = again ? t.triggers.runAgain : t.triggers.runNow;
  return (
    <>
      <button type="button" className="button" onClick={() => setAsking(true)}>
        {label}
      </button>
      {asking && (
        <Confirm
          title={label}
          text={again ? t.triggers.runAgainText : t.triggers.runNowText}
          action={t.start}
          onConfirm={() => send("POST", at`/deliveries/${id}/run`).then(onStarted)}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
