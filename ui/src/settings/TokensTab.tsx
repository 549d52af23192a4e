import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { at, send, useApi } from "../api/client";
import type { Row } from "../api/schema";
import { useSession } from "../api/session";
import { Dialog } from "../components/Dialog";
import { Empty, Loaded } from "../components/feedback";
import { Confirm, Field, Form, Submit } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { Secret } from "./Secret";

type Token = Row<"/tokens">;

type Open = { dialog: "new" } | { dialog: "secret"; secret: string } | { dialog: "revoke"; token: Token };

export function TokensTab() {
  const { admin, oidc, user } = useSession();
  const loaded = useApi<Token[]>("/tokens?all=true");
  const [open, setOpen] = useState<Open>();
  const close = () => setOpen(undefined);
  const create = async (fields: Record<string, string>) => {
    const { token } = await send<Required<Token>>("POST", "/tokens", fields);
    setOpen({ dialog: "secret", secret: token });
    await loaded.mutate();
  };
  const add = (
    <button type="button" className="button primary" onClick={() => setOpen({ dialog: "new" })}>
      <Plus /> {t.tokens.create}
    </button>
  );
  return (
    <Section title={t.tokens.title} actions={add}>
      <p className="muted">
        {t.tokens.text} {oidc && !user.has_password && t.tokens.pauses(oidc.name)}
      </p>
      <Loaded from={loaded}>
        {(tokens) =>
          tokens.length === 0 ? (
            <Empty icon={KeyRound} title={t.tokens.none} />
          ) : (
            <Table
              rows={tokens}
              rowKey={(token) => token.id}
              columns={[
                { title: t.account.name, kind: "main", cell: (token) => token.name },
                admin && { title: t.runs.owner, cell: (token) => token.user },
                { title: t.tokens.created, minor: true, cell: (token) => dateTime(token.created) },
                {
                  title: t.tokens.lastUsed,
                  minor: true,
                  cell: (token) => (token.last_used ? dateTime(token.last_used) : t.tokens.never),
                },
                {
                  title: t.actions,
                  kind: "tools",
                  cell: (token) => (
                    <IconButton
                      icon={Trash2}
                      label={t.tokens.revokeNamed(token.name)}
                      onClick={() => setOpen({ dialog: "revoke", token })}
                    />
                  ),
                },
              ]}
            />
          )
        }
      </Loaded>
      {open?.dialog === "new" && (
        <Dialog title={t.tokens.create} onClose={close}>
          <Form onSubmit={create}>
            <Field label={t.account.name} hint={t.tokens.nameHint}>
              <input name="name" required autoComplete="off" />
            </Field>
            <Submit onCancel={close}>{t.tokens.create}</Submit>
          </Form>
        </Dialog>
      )}
      {open?.dialog === "secret" && (
        <Secret title={t.tokens.yours} text={t.tokens.shownOnce} secret={open.secret} onClose={close} />
      )}
      {open?.dialog === "revoke" && (
        <Confirm
          title={t.tokens.revokeNamed(open.token.name)}
          text={t.tokens.revokeText}
          action={t.tokens.revoke}
          onConfirm={() => send("DELETE", at`/tokens/${open.token.id}`).then(() => loaded.mutate())}
          onClose={close}
        />
      )}
    </Section>
  );
}
