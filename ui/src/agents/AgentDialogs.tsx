import { Copy, Pencil, Plus, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { mutate } from "swr";
import { useLocation } from "wouter";
import { at, get, useApi } from "../api/client";
import type { Project } from "../api/session";
import { ChangeDialog, type ChangeRequest } from "../changes/ChangeDialog";
import { Dialog } from "../components/Dialog";
import { Loaded, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { spellAsName } from "../components/names";
import { useMoveKept } from "../components/useKept";
import { t } from "../i18n";
import { keptAs } from "../workbench/draft";
import type { Agent } from "./agent";
import { useDraft } from "./useDraft";

type Fields = Record<string, string>;

/** Opens a page with a fresh list of agents, and forgets what was read under each name. */
function useLeave() {
  const [, navigate] = useLocation();
  return async (address: string) => {
    await mutate((key) => typeof key === "string" && /^\/agents(\?|$)/.test(key));
    navigate(address);
    await mutate((key) => typeof key === "string" && key.startsWith("/agents/"), undefined);
  };
}

export function NewAgentButton() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="button primary" onClick={() => setOpen(true)}>
        <Plus /> {t.manageAgents.make}
      </button>
      {open && (
        <NameDialog
          title={t.manageAgents.make}
          request={(fields) => ({ method: "POST", path: "/agents", body: fields })}
          tab="/tools"
          onClose={() => setOpen(false)}
        >
          <NewAgentFields />
        </NameDialog>
      )}
    </>
  );
}

function NewAgentFields() {
  return (
    <>
      <Field label={t.agents.description} hint={t.manageAgents.descriptionHint}>
        <input name="description" autoComplete="off" />
      </Field>
      <Field label={t.agents.instructions} hint={t.agents.instructionsHint}>
        <textarea name="instructions" rows={4} defaultValue={t.manageAgents.firstInstructions} />
      </Field>
      <Loaded from={useApi<Project>("/project")}>
        {({ models }) => (
          <>
            <Field label={t.model}>
              <input name="model" list="models" required defaultValue={models[0]} />
            </Field>
            <ModelChoices models={models} />
          </>
        )}
      </Loaded>
    </>
  );
}

export function ModelChoices({ models = [] }: { models?: string[] }) {
  return (
    <datalist id="models">
      {models.map((model) => (
        <option key={model} value={model} />
      ))}
    </datalist>
  );
}

/** Copy, rename and delete. */
export function AgentActions({ agent: { name, version } }: { agent: Agent }) {
  const { draft, moveTo } = useDraft(name);
  const moveKept = useMoveKept();
  // Renaming changes the file. That must not count as a conflict with this person's unsaved edits.
  const moveDraft = async (newName: string) => {
    moveKept(keptAs(name), keptAs(newName));
    const renamed = await get<Agent>(at`/agents/${newName}`);
    moveTo(newName, draft.version === version ? renamed.version : draft.version);
  };
  const [open, setOpen] = useState<"copy" | "rename" | "delete">();
  const close = () => setOpen(undefined);
  return (
    <div className="actions">
      <IconButton icon={Copy} label={t.manageAgents.copy} onClick={() => setOpen("copy")} />
      <IconButton icon={Pencil} label={t.manageAgents.rename} onClick={() => setOpen("rename")} />
      <IconButton icon={Trash2} label={t.manageAgents.delete} onClick={() => setOpen("delete")} />
      {open === "copy" && (
        <NameDialog
          title={t.manageAgents.copyTitle(name)}
          request={(fields) => ({ method: "POST", path: "/agents", body: { ...fields, copy_of: name } })}
          onClose={close}
        />
      )}
      {open === "rename" && (
        <NameDialog
          title={t.manageAgents.renameTitle(name)}
          initial={name}
          request={(fields) => ({ method: "POST", path: at`/agents/${name}/rename`, body: fields })}
          onSaved={moveDraft}
          onClose={close}
        >
          <p className="muted">{t.manageAgents.renameText}</p>
        </NameDialog>
      )}
      {open === "delete" && <DeleteDialog name={name} onClose={close} />}
    </div>
  );
}

interface NameDialogProps {
  title: string;
  initial?: string;
  request: (fields: Fields) => ChangeRequest;
  /** The tab of the agent's page that opens afterwards. */
  tab?: string;
  onSaved?: (name: string) => Promise<void>;
  onClose: () => void;
  children?: ReactNode;
}

/** Asks for an agent's name. It stays open behind the diff, so that a refusal loses nothing that was typed. */
function NameDialog({ title, initial, request, tab = "", onSaved, onClose, children }: NameDialogProps) {
  const [fields, setFields] = useState<Fields>();
  const leave = useLeave();
  const open = async (name: string) => {
    await onSaved?.(name);
    await leave(at`/agents/${name}` + tab);
    onClose();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={(typed) => Promise.resolve(setFields(typed))}>
        <Field label={t.manageAgents.name} hint={t.manageAgents.nameHint}>
          <input
            name="name"
            required
            maxLength={50}
            pattern="\w[\w\-]*"
            autoComplete="off"
            defaultValue={initial}
            onChange={(event) => spellAsName(event.target)}
          />
        </Field>
        {children}
        <Submit onCancel={onClose}>{t.manageAgents.next}</Submit>
      </Form>
      {fields && (
        <ChangeDialog
          title={t.changes.review}
          request={request(fields)}
          onSaved={() => open(fields.name ?? "")}
          onClose={() => setFields(undefined)}
        />
      )}
    </Dialog>
  );
}

function DeleteDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const leave = useLeave();
  const { drop } = useDraft(name);
  return (
    <ChangeDialog<{ unfinished: number }>
      title={t.manageAgents.deleteTitle(name)}
      request={{ method: "DELETE", path: at`/agents/${name}` }}
      consent={({ unfinished }) => ({ cancel: unfinished })}
      confirm={t.manageAgents.deleteConfirm}
      danger
      onSaved={() => leave("/agents").then(drop)}
      onClose={onClose}
    >
      {({ unfinished, unsavable }) => (
        <>
          <p>{t.manageAgents.deleteText}</p>
          {unfinished > 0 && !unsavable && <Notice tone="warning">{t.manageAgents.cancels(unfinished)}</Notice>}
        </>
      )}
    </ChangeDialog>
  );
}
