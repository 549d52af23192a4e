import { FlaskConical, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { mutate } from "swr";
import { at, useApi } from "../api/client";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Empty, Loaded, Notice } from "../components/feedback";
import { IconButton } from "../components/IconButton";
import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { useShown } from "../components/useShown";
import { t } from "../i18n";
import { CaseDialog } from "./CaseDialog";
import { formOf } from "./caseForm";
import type { SuiteFile, WrittenCase } from "./evals";
import { linesOf, objectIn } from "./values";

interface Props {
  suite: string;
  /** A suite that does not exist is made with its first case. */
  exists: boolean;
  agent: string;
  tool?: string;
  onChanged?: () => void;
}

/** The cases of a suite, to add to, edit and delete. */
export function CaseList({ suite, exists, agent, tool, onChanged }: Props) {
  const address = at`/evals/suites/${suite}`;
  const loaded = useApi<SuiteFile>(exists ? address : null);
  const [editing, setEditing] = useState<{ edited?: WrittenCase }>();
  const [deleting, setDeleting] = useState<WrittenCase>();
  const saved = () => {
    onChanged?.();
    return Promise.all([mutate("/evals/suites"), loaded.mutate()]);
  };
  const reload = async () => (await loaded.mutate())?.cases ?? [];
  const close = () => {
    setEditing(undefined);
    setDeleting(undefined);
    void loaded.mutate(); // after a conflict, this shows what the colleague has made of the case
  };
  const add = loaded.data?.editable !== false && (
    <button type="button" className={exists ? "button" : "button primary"} onClick={() => setEditing({})}>
      <Plus /> {t.workbench.addCase}
    </button>
  );
  return (
    <Section title={t.evals.cases} actions={add}>
      <Loaded from={exists ? loaded : { data: { file: "", editable: true, cases: [] } }}>
        {({ file, editable, cases }) =>
          editable ? (
            <Rows cases={cases} onEdit={(edited) => setEditing({ edited })} onDelete={setDeleting} />
          ) : (
            <Notice tone="neutral">{t.workbench.suiteFixed(file)}</Notice>
          )
        }
      </Loaded>
      {editing && (
        <CaseDialog {...{ suite, agent, tool, reload }} edited={editing.edited} onSaved={saved} onClose={close} />
      )}
      {deleting && (
        <ChangeDialog
          title={t.workbench.deleteCase}
          request={{ method: "PATCH", path: `${address}/cases`, body: { before: deleting.text, text: "" } }}
          confirm={t.delete}
          danger
          onSaved={saved}
          onClose={close}
        />
      )}
    </Section>
  );
}

function expectation({ value }: WrittenCase): string {
  const { expects, calls, contains, judge } = formOf(objectIn(value));
  const checks = [
    ...(expects === "calls" ? calls.map((call) => call.tool) : []),
    ...linesOf(contains).map((text) => `“${text}”`),
    judge,
  ];
  if (expects === "none") checks.unshift(t.workbench.expectations.none);
  return checks.filter(Boolean).join(", ") || t.workbench.expectations.any;
}

interface RowsProps {
  cases: WrittenCase[];
  onEdit: (written: WrittenCase) => void;
  onDelete: (written: WrittenCase) => void;
}

function Rows({ cases, onEdit, onDelete }: RowsProps) {
  const [shown, more] = useShown(cases, 50);
  if (cases.length === 0) {
    return (
      <Empty icon={FlaskConical} title={t.workbench.noCases}>
        {t.workbench.noCasesText}
      </Empty>
    );
  }
  return (
    <>
      <Table
        rows={shown}
        rowKey={(written) => `${written.line} ${written.name}`}
        columns={[
          {
            title: t.workbench.case,
            kind: "main",
            cell: (written) => (
              <>
                {written.name}
                <small>{expectation(written)}</small>
              </>
            ),
          },
          {
            title: t.actions,
            kind: "tools",
            cell: (written) => (
              <>
                <IconButton icon={Pencil} label={t.editNamed(written.name)} onClick={() => onEdit(written)} />
                <IconButton icon={Trash2} label={t.deleteNamed(written.name)} onClick={() => onDelete(written)} />
              </>
            ),
          },
        ]}
      />
      {more}
    </>
  );
}
