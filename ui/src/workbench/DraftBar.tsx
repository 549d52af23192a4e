import { Play } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { at } from "../api/client";
import { plain } from "../api/json";
import { ChangeDialog } from "../changes/ChangeDialog";
import { ErrorNotice, Notice } from "../components/feedback";
import { Confirm } from "../components/forms";
import { useShown } from "../components/useShown";
import { workbenchLink } from "../evals/evals";
import { t } from "../i18n";
import { editsOf, encoded, keyOf, nameOf, without, type Entry, type Lint, type Mistake } from "./draft";
import type { Measuring } from "./useMeasuring";

interface Props {
  agent: string;
  changes: Entry[];
  lint: Lint | undefined;
  blocked: boolean;
  measuring: Measuring;
  onDraft: (update: (draft: Entry[]) => Entry[]) => void;
  /** Reads the tools again. */
  onChanged: () => Promise<unknown>;
  onKept: (files: string[]) => Promise<unknown>;
  onDropped: () => void;
}

/** What the draft holds, and the three things to do with it. */
export function DraftBar(props: Props) {
  const { agent, changes, lint, blocked, measuring, onChanged, onKept, onDropped } = props;
  const [asking, setAsking] = useState<"keep" | "drop">();
  const close = () => setAsking(undefined);
  const edited = [...new Set(changes.map((entry) => entry.tool))];
  const [tools, more] = useShown(edited, 6);
  const added = edited.reduce((sum, tool) => sum + (lint?.tools[tool]?.added_tokens ?? 0), 0);
  const keys = new Set(changes.map(keyOf));
  const overtaken = lint?.mistakes.filter((mistake) => mistake.kind !== "refused" && keys.has(keyOf(mistake))) ?? [];
  const run = () => {
    measuring.run();
    document.querySelector(".measure-controls")?.scrollIntoView({ block: "nearest" });
  };
  return (
    <div className="batch save-bar draft-bar" role="region" aria-label={t.workbench.draft}>
      <div className="chips">
        <span>{t.workbench.draftSize(changes.length, added)}</span>
        {tools.map((tool) => (
          <Link
            key={tool}
            className="chip mono minor"
            href={workbenchLink({ agent, suite: measuring.suiteName }, { tool })}
          >
            {tool}
          </Link>
        ))}
        {more}
      </div>
      <div className="actions">
        <button type="button" className="button primary" disabled={!measuring.canStart || blocked} onClick={run}>
          <Play /> {t.workbench.testDraft}
        </button>
        <button type="button" className="button" disabled={blocked} onClick={() => setAsking("keep")}>
          {t.workbench.keep}
        </button>
        <button type="button" className="button" onClick={() => setAsking("drop")}>
          {t.workbench.drop}
        </button>
      </div>
      {blocked && overtaken.length === 0 && <Notice tone="warning">{t.workbench.blocked}</Notice>}
      {overtaken[0] && <Overtaken {...props} mistake={overtaken[0]} />}
      <ErrorNotice error={measuring.error} />
      {asking === "keep" && (
        <ChangeDialog
          title={t.workbench.keepTitle}
          request={{ method: "PATCH", path: at`/workbench/${agent}`, body: { edits: editsOf(changes) } }}
          onSaved={({ files }) => onKept(files?.map(({ name }) => name) ?? [])}
          onClose={() => {
            close();
            void onChanged();
          }}
        />
      )}
      {asking === "drop" && (
        <Confirm
          title={t.workbench.dropTitle}
          text={t.workbench.dropText}
          action={t.workbench.drop}
          onConfirm={() => Promise.resolve(onDropped())}
          onClose={close}
        />
      )}
    </div>
  );
}

/** A part that someone else has changed or removed since the typing began. */
function Overtaken({ mistake, onDraft, onChanged }: Props & { mistake: Mistake }) {
  const settle = (update: (draft: Entry[]) => Entry[]) => void onChanged().then(() => onDraft(update));
  const before = encoded(mistake.current);
  const keepMine = (draft: Entry[]) =>
    draft.map((entry) => (keyOf(entry) === keyOf(mistake) ? { ...entry, before } : entry));
  const gone = mistake.kind === "gone";
  return (
    <Notice tone="danger">
      {(gone ? t.workbench.gone : t.workbench.overtaken)(nameOf(mistake))}
      {!gone && <p className="detail verbatim">{plain(mistake.current ?? "–")}</p>}
      <div className="actions">
        {!gone && (
          <button type="button" className="button" onClick={() => settle(keepMine)}>
            {t.workbench.useMine}
          </button>
        )}
        <button type="button" className="button" onClick={() => settle((draft) => without(draft, mistake))}>
          {t.workbench.dropMine}
        </button>
      </div>
    </Notice>
  );
}
