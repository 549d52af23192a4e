import { FileUp, RefreshCw, Trash2, Upload } from "lucide-react";
import { useState } from "react";
import { mutate } from "swr";
import { at, query, send, usePolled } from "../api/client";
import { useSession } from "../api/session";
import { DropZone, FilePicker } from "../components/DropZone";
import { Badge, Empty, ErrorNotice, Loaded, More, Notice, Spinner } from "../components/feedback";
import { Confirm } from "../components/forms";
import { IconButton } from "../components/IconButton";
import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { useSettled } from "../components/useSettled";
import { useTask } from "../components/useTask";
import { t } from "../i18n";
import { count, size } from "../i18n/format";
import { documentAddress, type KnowledgeDocument, type KnowledgeSource } from "./knowledge";
import { useUploads } from "./useUploads";

type Listing = KnowledgeSource & { documents: KnowledgeDocument[] };

const whileIndexing = (source: Listing) => (source.progress || (source.counts.waiting && !source.error) ? 1000 : 0);
const tones = { ready: "success", waiting: "neutral", unreadable: "danger", failed: "warning" } as const;
const mostRows = 500;

export function Documents({ name }: { name: string }) {
  const { admin } = useSession();
  const [filter, setFilter] = useState({ filter: "", state: "", limit: 50 });
  const loaded = usePolled(
    at`/knowledge/${name}` + query({ ...filter, filter: useSettled(filter.filter) }),
    whileIndexing,
  );
  const isSearch = (key: unknown) => typeof key === "string" && key.startsWith(at`/knowledge/${name}/search`);
  const refresh = () => Promise.all([loaded.mutate(), mutate(isSearch)]);
  const uploads = useUploads(name, refresh);
  const indexing = useTask();
  const editable = loaded.data?.editable;
  const actions = (
    <div className="actions">
      {admin && (
        <IconButton
          icon={RefreshCw}
          label={t.knowledge.index}
          onClick={() => indexing.run(() => send("POST", at`/knowledge/${name}/index`).then(refresh))}
        />
      )}
      {editable && (
        <FilePicker
          onFiles={uploads.add}
          button={(open) => (
            <button type="button" className="button primary" onClick={open}>
              {uploads.busy ? <Spinner /> : <Upload />} {t.knowledge.upload}
            </button>
          )}
        />
      )}
    </div>
  );
  return (
    <DropZone className="" label={t.knowledge.drop} onFiles={editable ? uploads.add : undefined}>
      <Section title={t.knowledge.documents} actions={actions}>
        <ErrorNotice error={indexing.error} />
        {uploads.feedback}
        <Loaded from={loaded}>
          {(source) => (
            <>
              <Summary source={source} />
              {Object.values(source.counts).every((n) => n === 0) ? (
                <Empty icon={FileUp} title={t.knowledge.noDocuments}>
                  {editable && t.knowledge.noDocumentsText}
                </Empty>
              ) : (
                <>
                  <div className="filters">
                    <input
                      type="search"
                      aria-label={t.knowledge.filter}
                      placeholder={t.knowledge.filter}
                      value={filter.filter}
                      onChange={(event) => setFilter({ ...filter, filter: event.target.value })}
                    />
                    <select
                      aria-label={t.runs.status}
                      value={filter.state}
                      onChange={(event) => setFilter({ ...filter, state: event.target.value })}
                    >
                      <option value="">{t.all}</option>
                      {(["ready", "waiting", "unreadable", "failed"] as const).map((state) => (
                        <option key={state} value={state}>
                          {t.knowledge.states[state]} ({count(source.counts[state])})
                        </option>
                      ))}
                    </select>
                  </div>
                  <DocumentTable source={source} onChanged={refresh} />
                  {source.documents.length === mostRows && (
                    <p className="muted small">{t.knowledge.narrow(mostRows)}</p>
                  )}
                  <More
                    pages={{
                      more:
                        source.documents.length === 50 && filter.limit === 50
                          ? () => setFilter({ ...filter, limit: mostRows })
                          : undefined,
                    }}
                  />
                </>
              )}
            </>
          )}
        </Loaded>
      </Section>
    </DropZone>
  );
}

function Summary({
  source: { description, agents, teams, hybrid, counts, passages, progress, error },
}: {
  source: KnowledgeSource;
}) {
  const facts = [
    description,
    t.knowledge.summary(counts.ready, passages),
    hybrid ? t.knowledge.hybrid : t.knowledge.keywords,
    agents.length ? t.knowledge.usedBy(agents.join(", ")) : t.knowledge.unused,
    teams.length > 0 && t.knowledge.onlyFor(teams.join(", ")),
  ];
  return (
    <>
      <p className="muted small">{facts.filter(Boolean).join(" ")}</p>
      {error && (
        <Notice tone="danger" details={[error]}>
          {t.knowledge.indexFailed}
        </Notice>
      )}
      {progress && (
        <label className="stack tight small">
          {progress.embedding ? t.knowledge.embedding : t.knowledge.indexing} {t.outOf(progress.done, progress.total)}
          <progress value={progress.done} max={progress.total || 1} />
        </label>
      )}
    </>
  );
}

function DocumentTable({ source, onChanged }: { source: Listing; onChanged: () => Promise<unknown> }) {
  const [deleting, setDeleting] = useState<string>();
  return (
    <>
      <Table
        rows={source.documents}
        rowKey={(document) => document.path}
        columns={[
          {
            title: t.account.name,
            kind: "main",
            cell: ({ path, reason, notes = [] }) => (
              <>
                <a href={documentAddress(source.name, path)} target="_blank" rel="noreferrer" title={path}>
                  {path}
                </a>
                {(reason ?? notes[0]) && <small>{[reason, ...notes].filter(Boolean).join("; ")}</small>}
              </>
            ),
          },
          { title: t.runs.status, cell: ({ state }) => <Badge tone={tones[state]}>{t.knowledge.states[state]}</Badge> },
          { title: t.knowledge.size, kind: "number", minor: true, cell: (document) => size(document.size) },
          source.editable && {
            title: t.actions,
            kind: "tools",
            cell: ({ path }) => (
              <IconButton icon={Trash2} label={t.deleteNamed(path)} onClick={() => setDeleting(path)} />
            ),
          },
        ]}
      />
      {deleting && (
        <Confirm
          title={t.deleteNamed(deleting)}
          text={t.knowledge.deleteText}
          action={t.delete}
          onConfirm={() =>
            send("DELETE", at`/knowledge/${source.name}/documents` + query({ path: deleting })).then(onChanged)
          }
          onClose={() => setDeleting(undefined)}
        />
      )}
    </>
  );
}
