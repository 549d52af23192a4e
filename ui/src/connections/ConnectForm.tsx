import { at, send } from "../api/client";
import { useSession } from "../api/session";
import { Field, Form, Submit } from "../components/forms";
import { t } from "../i18n";
import type { Connectable } from "./connections";

interface Props {
  to: Connectable;
  /** Not called for OAuth, which leaves the page and comes back to it. */
  onConnected: () => Promise<unknown>;
  onCancel: () => void;
  cancelLabel?: string;
}

/** Takes a person's login to another system. The server then wakes whatever waits for it. */
export function ConnectForm({ to: { name, method, host, needs_username }, onConnected, onCancel, cancelLabel }: Props) {
  const { user } = useSession();
  const connect = async (fields: Record<string, string>, form: HTMLFormElement) => {
    if (method === "oauth2") {
      const body = { ...fields, next: location.pathname };
      location.assign((await send<{ url: string }>("POST", at`/connections/${name}/authorize`, body)).url);
    } else {
      await send("PUT", at`/connections/${name}`, fields);
      form.reset();
      await onConnected();
    }
  };
  // A browser must not fill in the password for werk itself, which would then go to the other system.
  const secret = { type: "password", autoComplete: "new-password", required: true };
  return (
    <Form onSubmit={connect}>
      {method === "basic" && (
        <Field label={t.connections.username}>
          <input name="username" autoComplete="off" autoCapitalize="none" spellCheck={false} required />
        </Field>
      )}
      {method !== "basic" && needs_username && (
        <Field label={t.connections.mailbox}>
          <input name="username" autoComplete="off" autoCapitalize="none" required defaultValue={user.email} />
        </Field>
      )}
      {method === "basic" && (
        <Field label={t.account.password} hint={t.connections.passwordHint}>
          <input name="password" {...secret} />
        </Field>
      )}
      {method === "bearer" && (
        <Field label={t.connections.token}>
          <input name="token" {...secret} />
        </Field>
      )}
      <p className="muted small">{t.connections.goesTo(host)}</p>
      <Submit onCancel={onCancel} cancelLabel={cancelLabel}>
        {method === "oauth2" ? t.connections.signIn : t.connections.connect}
      </Submit>
    </Form>
  );
}
