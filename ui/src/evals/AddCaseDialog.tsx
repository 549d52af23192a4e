import { FileText } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { at, query, send, useApi } from "../api/client";
import type { Got } from "../api/schema";
import { useSession } from "../api/session";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Code } from "../components/Code";
import { Dialog } from "../components/Dialog";
import { Loaded, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { t } from "../i18n";
import type { Suite } from "./evals";
import { linesOf } from "./values";

type Draft = Got<"/evals/draft">;

/** What a case is made of. Exactly one is given. */
export type CaseSource = Partial<Record<"run" | "request" | "offer", string>>;

interface Props {
  source: CaseSource;
  onClose: () => void;
}

/** What the reader can do with a case: an admin adds it, and anybody else offers it. */
export const useCaseAction = () => (useSession().admin ? t.cases.make : t.cases.offer);

/** Shows all that a case would hold, and adds it to a suite or offers it to the admins. */
export function AddCaseDialog({ source, onClose }: Props) {
  const { admin } = useSession();
  const title = useCaseAction();
  const path = source.offer ? at`/evals/offers/${source.offer}` : `/evals/draft${query(source)}`;
  const loaded = useApi<Draft>(path, { revalidateOnFocus: false });
  const [added, setAdded] = useState<string>();
  const decline = async (offer: string) => {
    await send("DELETE", at`/evals/offers/${offer}`);
    onClose();
  };
  return (
    <Dialog title={title} onClose={onClose} wide>
      <Loaded from={loaded}>
        {(draft) => (
          <div className="stack">
            <p className="muted">{t.cases.about}</p>
            <Content draft={draft} />
            {!admin && <OfferForm source={source} draft={draft} onChanged={() => loaded.mutate()} onClose={onClose} />}
            {admin && added && <Added file={added} draft={draft} />}
            {admin && !added && <SuiteForm source={source} draft={draft} onAdded={setAdded} onClose={onClose} />}
            {admin && !added && source.offer && (
              <Form onSubmit={() => decline(source.offer!)}>
                <Submit danger>{t.cases.decline}</Submit>
              </Form>
            )}
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

/** Says where the case went, and leads to the page on which it is corrected and run. */
function Added({ file, draft: { agent, tool } }: { file: string; draft: Draft }) {
  const suite = file.replace(/^.*\/|\.\w+$/g, "");
  const workbench = at`/workbench/${agent ?? ""}` + (tool ? at`/${tool}` : "") + query({ suite });
  return (
    <>
      <Notice tone="success">{t.cases.added(file)}</Notice>
      <div className="actions">
        <Link className="button primary" href={agent ? workbench : at`/evals/suites/${suite}`}>
          {agent ? t.workbench.title : t.evals.cases}
        </Link>
      </div>
    </>
  );
}

function Content({ draft: { text, files } }: { draft: Draft }) {
  return (
    <>
      <Code text={text} wrap />
      {!!files?.length && (
        <div className="chips">
          {files.map(({ name, url }) => (
            <a key={url} className="chip" href={url} download={name}>
              <FileText /> <span className="truncate">{name}</span>
            </a>
          ))}
        </div>
      )}
    </>
  );
}

function OfferForm({ source, draft, onChanged, onClose }: Props & { draft: Draft; onChanged: () => Promise<unknown> }) {
  const { offer, seq } = draft;
  const submit = async () => {
    await (offer ? send("DELETE", at`/evals/offers/${offer}`) : send("POST", "/evals/offers", { ...source, seq }));
    await onChanged();
  };
  return (
    <Form onSubmit={submit}>
      <Notice tone={offer ? "success" : "info"}>{offer ? t.cases.offered : t.cases.consent}</Notice>
      <Submit onCancel={onClose} cancelLabel={t.close}>
        {offer ? t.cases.withdraw : t.cases.sendOffer}
      </Submit>
    </Form>
  );
}

function SuiteForm({ source, draft, onAdded, onClose }: Props & { draft: Draft; onAdded: (file: string) => void }) {
  const isForSameSubject = (suite: Suite) =>
    draft.workflow ? suite.workflow === draft.workflow : suite.agent === draft.agent;
  const suites = useApi<Suite[]>("/evals/suites").data?.filter(isForSameSubject);
  const [chosen, setChosen] = useState<{ suite?: string; contains: string[] }>();
  // Whoever reviews an offer has not seen the chat, and may not know the right answer.
  const needsAnswer = draft.needs_answer && !source.offer;
  return (
    <>
      <Form onSubmit={({ suite, answer = "" }) => Promise.resolve(setChosen({ suite, contains: linesOf(answer) }))}>
        {draft.agent && (
          <Field
            label={needsAnswer ? t.cases.contains : t.optional(t.cases.contains)}
            hint={draft.needs_answer ? t.cases.anyQuery : t.workbench.containsHint}
          >
            <textarea name="answer" rows={1} required={needsAnswer} />
          </Field>
        )}
        <Field label={t.evals.suite} hint={t.cases.suiteHint}>
          <input name="suite" list="suites" defaultValue={draft.workflow ?? draft.agent} required autoComplete="off" />
        </Field>
        <datalist id="suites">
          {suites?.map(({ name }) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <Submit onCancel={onClose}>{t.add}</Submit>
      </Form>
      {chosen && (
        <ChangeDialog<{ file: string }>
          title={t.cases.make}
          request={{ method: "POST", path: "/evals/cases", body: { ...source, ...chosen } }}
          onSaved={({ file }) => onAdded(file)}
          onClose={() => setChosen(undefined)}
        >
          <Notice tone="info">{t.cases.shared}</Notice>
        </ChangeDialog>
      )}
    </>
  );
}
