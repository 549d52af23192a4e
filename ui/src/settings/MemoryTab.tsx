import { NotebookPen, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { at, send, useApi } from "../api/client";
import type { Row } from "../api/schema";
import { Dialog } from "../components/Dialog";
import { Empty, Loaded } from "../components/feedback";
import { Confirm, Field, Form, Submit } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";

type Note = Row<"/memory">;

export function MemoryTab() {
  const loaded = useApi<Note[]>("/memory");
  const [open, setOpen] = useState<{ dialog: "edit" | "delete"; note: Note }>();
  const close = () => setOpen(undefined);
  const change = async (method: "PATCH" | "DELETE", note: Note, body?: object) => {
    await send(method, at`/memory/${note.id}`, body);
    await loaded.mutate();
    close();
  };
  const tools = (note: Note) => (
    <>
      <IconButton icon={Pencil} label={t.memory.edit} onClick={() => setOpen({ dialog: "edit", note })} />
      <IconButton icon={Trash2} label={t.memory.delete} onClick={() => setOpen({ dialog: "delete", note })} />
    </>
  );
  return (
    <Section title={t.memory.title}>
      <p className="muted">{t.memory.text}</p>
      <Loaded from={loaded}>
        {(notes) =>
          notes.length === 0 ? (
            <Empty icon={NotebookPen} title={t.memory.none}>
              {t.memory.noneText}
            </Empty>
          ) : (
            <Table
              rows={notes}
              rowKey={(note) => note.id}
              columns={[
                { title: t.memory.note, kind: "main", cell: (note) => <span className="verbatim">{note.text}</span> },
                { title: t.memory.made, minor: true, cell: (note) => dateTime(note.created) },
                { title: t.actions, kind: "tools", cell: tools },
              ]}
            />
          )
        }
      </Loaded>
      {open?.dialog === "edit" && (
        <Dialog title={t.memory.edit} onClose={close}>
          <Form onSubmit={(fields) => change("PATCH", open.note, fields)}>
            <Field label={t.memory.note}>
              <textarea name="text" required rows={3} defaultValue={open.note.text} />
            </Field>
            <Submit onCancel={close}>{t.save}</Submit>
          </Form>
        </Dialog>
      )}
      {open?.dialog === "delete" && (
        <Confirm
          title={t.memory.delete}
          text={t.memory.deleteText}
          action={t.delete}
          onConfirm={() => change("DELETE", open.note)}
          onClose={close}
        >
          <blockquote className="verbatim">{open.note.text}</blockquote>
        </Confirm>
      )}
    </Section>
  );
}
