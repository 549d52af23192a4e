import { CalendarClock, Paperclip, Play } from "lucide-react";
import { useMemo, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { at, query, usePages } from "../api/client";
import type { Run } from "../api/journal";
import { useSession } from "../api/session";
import { useStart } from "../api/useStart";
import { Attached } from "../chat/Composer";
import { Transcript } from "../chat/transcript";
import { useAttachments } from "../chat/useAttachments";
import { Dialog } from "../components/Dialog";
import { FilePicker } from "../components/DropZone";
import { Badge, Loaded, More, StatusBadge } from "../components/feedback";
import { Form, Submit, Toggle } from "../components/forms";
import { Page, Section } from "../components/Page";
import { SchemaFields } from "../components/SchemaFields";
import { defaultsOf, filledIn, type Drafts } from "../components/schemaValues";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { useTimeline } from "../runs/runs";
import { Diagram } from "./Diagram";
import { useWorkflows, workflowAgent, type Workflow } from "./workflow";

export function WorkflowPage({ name }: { name: string }) {
  const { data, error } = useWorkflows();
  const workflow = data?.find((w) => w.name === name);
  return (
    <Loaded from={{ data: workflow, error: error ?? (data && new Error(t.errors.not_found)) }}>
      {(w) => <Overview workflow={w} />}
    </Loaded>
  );
}

function Overview({ workflow }: { workflow: Workflow }) {
  const { name, description, schedule, steps } = workflow;
  const [parameters, setParameters] = useSearchParams();
  const [starting, setStarting] = useState(false);
  const loaded = usePages(at`/workflows/${name}/runs`, {}, (last: Run) => ({ before: last.run }), 2000);
  const runs = loaded.data ?? [];
  const shown = parameters.get("run") ?? runs[0]?.run;
  const start = (
    <button type="button" className="button primary" onClick={() => setStarting(true)}>
      <Play /> {t.start}
    </button>
  );
  return (
    <Page title={name} text={description} back={{ href: "/workflows", label: t.nav.workflows }} actions={start}>
      {schedule && (
        <p className="standing">
          <CalendarClock />
          <span>
            {t.workflows.scheduled(schedule.as)} {schedule.next && t.workflows.next(dateTime(schedule.next))} (
            <code>{schedule.cron}</code>)
          </span>
        </p>
      )}
      <div className="columns wide-first">
        {shown ? (
          <RunDiagram key={shown} workflow={workflow} id={shown} />
        ) : (
          <Section title={t.workflows.diagram}>
            <Diagram steps={steps} />
          </Section>
        )}
        <Section title={t.nav.runs}>
          <Loaded from={loaded}>{() => runs.length === 0 && <p className="muted">{t.workflows.noRuns}</p>}</Loaded>
          <div className="calls">
            {runs.map((run) => (
              <Link
                key={run.run}
                href={query({ run: run.run })}
                replace
                className="call call-head"
                aria-current={run.run === shown}
              >
                <span className="call-title truncate">{dateTime(run.started)}</span>
                {run.dry_run && <Badge tone="info">{t.dryRun}</Badge>}
                <StatusBadge status={run.status} />
              </Link>
            ))}
            <More pages={loaded} />
          </div>
        </Section>
      </div>
      {starting && (
        <StartDialog
          workflow={workflow}
          onClose={() => setStarting(false)}
          onStarted={async ({ run }) => {
            setParameters({ run }, { replace: true });
            await loaded.refresh();
          }}
        />
      )}
    </Page>
  );
}

function RunDiagram({ workflow, id }: { workflow: Workflow; id: string }) {
  const { user } = useSession();
  const timeline = useTimeline(id).data;
  const node = useMemo(() => {
    const transcript = new Transcript();
    for (const event of timeline?.events ?? []) transcript.apply(event);
    return transcript.runs.get(id);
  }, [timeline, id]);
  const links = (
    <span className="row small">
      {timeline?.run.owner === user.id && <Link href={`/chat/${timeline.run.thread}`}>{t.workflows.openCalls}</Link>}
      <Link href={`/runs/${id}`}>{t.runs.timeline}</Link>
    </span>
  );
  return (
    <Section title={t.workflows.diagram} actions={links}>
      <Diagram steps={workflow.steps} run={node} />
    </Section>
  );
}

function StartDialog({
  workflow,
  onStarted,
  onClose,
}: {
  workflow: Workflow;
  onStarted: (run: Run) => Promise<void>;
  onClose: () => void;
}) {
  const [drafts, setDrafts] = useState<Drafts>({});
  const [dryRun, setDryRun] = useState(false);
  const startRun = useStart();
  const schema = workflow.input_schema;
  const files = useAttachments(workflowAgent(workflow.name));
  const start = async () => {
    if (files.items.some((item) => !item.stored)) throw new Error(t.workflows.filesNotReady);
    const attachments = files.items.map((item) => item.stored?.id);
    const body = { input: filledIn(schema, defaultsOf(schema), drafts), dry_run: dryRun, attachments };
    await onStarted(await startRun(at`/workflows/${workflow.name}/runs`, body));
    files.remove(files.items);
    onClose();
  };
  return (
    <Dialog title={t.startNamed(workflow.name)} onClose={onClose}>
      <Form onSubmit={start}>
        <SchemaFields schema={schema} given={defaultsOf(schema)} drafts={drafts} onChange={setDrafts} />
        <Attached attachments={files} />
        <div className="row">
          <FilePicker
            onFiles={files.add}
            button={(open) => (
              <button type="button" className="button" onClick={open}>
                <Paperclip /> {t.chat.attach}
              </button>
            )}
          />
        </div>
        <Toggle label={t.dryRun} hint={t.chat.dryRunText} checked={dryRun} onChange={setDryRun} />
        <Submit onCancel={onClose}>{t.start}</Submit>
      </Form>
    </Dialog>
  );
}
