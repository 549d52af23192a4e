import { Plug } from "lucide-react";
import { useState } from "react";
import { at, send } from "../api/client";
import { Dialog } from "../components/Dialog";
import { Badge, Empty, Loaded } from "../components/feedback";
import { Confirm } from "../components/forms";
import { Section } from "../components/Page";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { ConnectForm } from "./ConnectForm";
import { useConnections, type Connection } from "./connections";

const tones = { none: "neutral", connected: "success", lapsed: "warning" } as const;

export function ConnectionsTab() {
  const loaded = useConnections();
  return (
    <Section title={t.connections.title}>
      <p className="muted">{t.connections.text}</p>
      <Loaded from={loaded}>
        {(connections) =>
          connections.length === 0 ? (
            <Empty icon={Plug} title={t.connections.none} />
          ) : (
            <ul className="connections">
              {connections.map((connection) => (
                <Entry key={connection.name} connection={connection} onChanged={() => loaded.mutate()} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function Entry({ connection, onChanged }: { connection: Connection; onChanged: () => Promise<unknown> }) {
  const { name, description, status, account, since } = connection;
  const [dialog, setDialog] = useState<"connect" | "disconnect">();
  const close = () => setDialog(undefined);
  return (
    <li className="card">
      <div className="spacer">
        <div className="row">
          <h3>{name}</h3>
          <Badge tone={tones[status]}>{t.connections.states[status]}</Badge>
        </div>
        {description && <p className="muted">{description}</p>}
        {status !== "none" && (
          <p className="small">{[account, since && dateTime(since)].filter(Boolean).join(" · ")}</p>
        )}
      </div>
      <div className="actions">
        {status !== "connected" && (
          <button type="button" className="button" onClick={() => setDialog("connect")}>
            {status === "lapsed" ? t.connections.again : t.connections.connect}
          </button>
        )}
        {status !== "none" && (
          <button type="button" className="button" onClick={() => setDialog("disconnect")}>
            {t.connections.disconnect}
          </button>
        )}
      </div>
      {dialog === "connect" && (
        <Dialog title={t.connections.connectTo(name)} onClose={close}>
          <ConnectForm to={connection} onConnected={() => onChanged().then(close)} onCancel={close} />
        </Dialog>
      )}
      {dialog === "disconnect" && (
        <Confirm
          title={t.connections.disconnectFrom(name)}
          text={t.connections.disconnectText}
          action={t.connections.disconnect}
          onConfirm={() => send("DELETE", at`/connections/${name}`).then(onChanged)}
          onClose={close}
        />
      )}
    </li>
  );
}
