import { Link2, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { mutate } from "swr";
import { at, query, send, useApi } from "../api/client";
import type { Row, Schemas } from "../api/schema";
import { useSession, type Account, type Project } from "../api/session";
import { Dialog } from "../components/Dialog";
import { Badge, ErrorNotice, Loaded, Notice } from "../components/feedback";
import { Confirm, Field, Form, listOf, Submit } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { Secret } from "./Secret";

type Invitation = Required<Schemas["Invitation"]>;
type Team = Row<"/teams">;

type Open =
  | { dialog: "edit"; user?: Account }
  | { dialog: "delete"; user: Account }
  | { dialog: "link"; email: string; link: string };

const refresh = () => Promise.all(["/users", "/teams", "/project", "/session"].map((path) => mutate(path)));

export function UsersTab() {
  const users = useApi<Account[]>("/users");
  const teams = useApi<Team[]>("/teams").data ?? [];
  const emptyPools = useApi<Project>("/project").data?.empty_pools;
  const [open, setOpen] = useState<Open>();
  const task = useTask();
  const close = () => setOpen(undefined);
  const newLink = ({ id, email }: Account) =>
    task.run(async () =>
      setOpen({ dialog: "link", email, ...(await send<Invitation>("POST", at`/users/${id}/link`)) }),
    );
  const invite = (
    <button type="button" className="button primary" onClick={() => setOpen({ dialog: "edit" })}>
      <Plus /> {t.users.invite}
    </button>
  );
  return (
    <>
      {emptyPools && <Notice tone="warning">{t.users.emptyPools(emptyPools.join(", "))}</Notice>}
      <Section title={t.users.title} actions={invite}>
        <ErrorNotice error={task.error} />
        <Loaded from={users}>{(rows) => <UserTable users={rows} onOpen={setOpen} onLink={newLink} />}</Loaded>
      </Section>
      {teams.length > 0 && (
        <Section title={t.users.teams}>
          <Table
            rows={teams}
            rowKey={(team) => team.name}
            columns={[
              { title: t.account.name, cell: (team) => team.name },
              { title: t.users.members, kind: "main", cell: (team) => team.members.join(", ") || "–" },
              { title: t.users.pools, minor: true, cell: (team) => team.pools.join(", ") || "–" },
            ]}
          />
        </Section>
      )}
      {open?.dialog === "edit" && <EditUser user={open.user} teams={teams} onDone={setOpen} />}
      {open?.dialog === "link" && (
        <Secret
          title={t.users.link}
          text={t.users.linkText(open.email)}
          secret={new URL(open.link, location.href).href}
          onClose={close}
        />
      )}
      {open?.dialog === "delete" && (
        <Confirm
          title={t.deleteNamed(open.user.email)}
          text={t.users.deleteText}
          action={t.delete}
          onConfirm={({ purge }) => send("DELETE", at`/users/${open.user.id}` + query({ purge })).then(refresh)}
          onClose={close}
        >
          <label className="check">
            <input type="checkbox" name="purge" value="true" /> {t.users.purge}
          </label>
        </Confirm>
      )}
    </>
  );
}

function UserTable({
  users,
  onOpen,
  onLink,
}: {
  users: Account[];
  onOpen: (open: Open) => void;
  onLink: (user: Account) => void;
}) {
  const me = useSession().user.id;
  return (
    <Table
      rows={users}
      rowKey={(user) => user.id}
      columns={[
        {
          title: t.account.name,
          kind: "main",
          cell: (user) => (
            <>
              {user.name || user.email} {user.role === "admin" && <Badge>{t.users.roles.admin}</Badge>}{" "}
              {user.disabled && <Badge tone="danger">{t.users.disabled}</Badge>}
              {user.name && <small>{user.email}</small>}
            </>
          ),
        },
        { title: t.users.teams, minor: true, cell: (user) => user.teams.join(", ") || "–" },
        {
          title: t.actions,
          kind: "tools",
          cell: (user) => (
            <>
              {user.id !== me && (
                <IconButton
                  icon={Trash2}
                  label={t.deleteNamed(user.email)}
                  onClick={() => onOpen({ dialog: "delete", user })}
                />
              )}
              <IconButton icon={Link2} label={t.users.linkFor(user.email)} onClick={() => onLink(user)} />
              <IconButton
                icon={Pencil}
                label={t.editNamed(user.email)}
                onClick={() => onOpen({ dialog: "edit", user })}
              />
            </>
          ),
        },
      ]}
    />
  );
}

/** Edits a user or, without one, invites one. */
function EditUser({ user, teams, onDone }: { user?: Account; teams: Team[]; onDone: (next?: Open) => void }) {
  const save = async ({ email = "", name, role, teams, disabled }: Record<string, string>) => {
    const account = { name, role, teams: listOf(teams, user?.teams) };
    if (user) {
      await send("PATCH", at`/users/${user.id}`, { ...account, disabled: disabled === "on" });
      onDone();
    } else {
      const { link } = await send<Invitation>("POST", "/users", { ...account, email });
      onDone({ dialog: "link", email, link });
    }
    await refresh();
  };
  return (
    <Dialog title={user ? t.editNamed(user.email) : t.users.invite} onClose={() => onDone()}>
      <Form onSubmit={save}>
        {!user && (
          <Field label={t.account.email}>
            <input name="email" type="email" required autoComplete="off" />
          </Field>
        )}
        <Field label={t.account.name}>
          <input name="name" defaultValue={user?.name} autoComplete="off" />
        </Field>
        <Field label={t.users.role} hint={t.users.roleHint}>
          <select name="role" defaultValue={user?.role ?? "member"}>
            <option value="member">{t.users.roles.member}</option>
            <option value="admin">{t.users.roles.admin}</option>
          </select>
        </Field>
        <Field label={t.users.teams} hint={t.users.teamsHint(teams.map((team) => team.name).join(", "))}>
          <input name="teams" defaultValue={user?.teams.join(", ")} autoComplete="off" />
        </Field>
        {user && (
          <label className="check">
            <input type="checkbox" name="disabled" defaultChecked={user.disabled} /> {t.users.disable}
          </label>
        )}
        <Submit onCancel={() => onDone()}>{user ? t.save : t.users.invite}</Submit>
      </Form>
    </Dialog>
  );
}
