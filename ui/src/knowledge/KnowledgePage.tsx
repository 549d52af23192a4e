import { BookOpen, Plus, Search } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { at, query, send, useApi } from "../api/client";
import { useSession } from "../api/session";
import { Dialog } from "../components/Dialog";
import { Empty, Loaded, Notice } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { Page, Section, Tabs } from "../components/Page";
import { t } from "../i18n";
import { Excerpt } from "../markdown/Markdown";
import { Documents } from "./Documents";
import { documentAddress, type KnowledgeSource, type SearchResults } from "./knowledge";

export function KnowledgePage({ name }: { name?: string }) {
  const { admin } = useSession();
  const [, navigate] = useLocation();
  const loaded = useApi<KnowledgeSource[]>("/knowledge");
  const [adding, setAdding] = useState(false);
  const add = async (fields: Record<string, string>) => {
    const source = await send<KnowledgeSource>("POST", "/knowledge", fields);
    await loaded.mutate();
    setAdding(false);
    navigate(at`/knowledge/${source.name}`);
  };
  const addButton = admin && (
    <button type="button" className="button" onClick={() => setAdding(true)}>
      <Plus /> {t.knowledge.addSource}
    </button>
  );
  const shown = name ?? loaded.data?.[0]?.name;
  return (
    <Page title={t.nav.knowledge} text={t.knowledge.text} actions={addButton}>
      <Loaded from={loaded}>
        {(sources) =>
          shown ? (
            <>
              <Tabs
                label={t.sources.title}
                tabs={sources.map((s) => ({
                  href: at`/knowledge/${s.name}`,
                  label: s.name,
                  current: s.name === shown,
                }))}
              />
              <div key={shown} className="columns wide-first">
                <Documents name={shown} />
                <TrySearch source={shown} />
              </div>
            </>
          ) : (
            <Empty icon={BookOpen} title={t.knowledge.none}>
              {admin && t.knowledge.noneText}
            </Empty>
          )
        }
      </Loaded>
      {adding && (
        <Dialog title={t.knowledge.addSource} onClose={() => setAdding(false)}>
          <Form onSubmit={add}>
            <Field label={t.account.name} hint={t.knowledge.nameHint}>
              <input
                name="name"
                pattern="\w[\w\-]*"
                maxLength={64}
                title={t.knowledge.nameHint}
                required
                autoComplete="off"
              />
            </Field>
            <Submit onCancel={() => setAdding(false)}>{t.add}</Submit>
          </Form>
        </Dialog>
      )}
    </Page>
  );
}

function TrySearch({ source }: { source: string }) {
  const [asked, setAsked] = useState("");
  const found = useApi<SearchResults>(asked ? at`/knowledge/${source}/search` + query({ query: asked }) : null);
  return (
    <Section title={t.knowledge.trySearch}>
      <form
        role="search"
        className="search"
        onSubmit={(event) => {
          event.preventDefault();
          const text = (new FormData(event.currentTarget).get("query") as string).trim();
          if (text === asked) void found.mutate();
          setAsked(text);
        }}
      >
        <Search />
        <input
          type="search"
          name="query"
          aria-label={t.knowledge.trySearch}
          placeholder={t.knowledge.searchPlaceholder}
        />
      </form>
      {asked ? (
        <Loaded from={found}>
          {({ hits, warnings }) => (
            <>
              {warnings && <Notice tone="warning">{warnings.join(" ")}</Notice>}
              {hits.length === 0 && <p className="muted">{t.knowledge.noHits}</p>}
              {hits.map((hit, i) => (
                <article key={i} className="card stack tight">
                  <p>
                    <a href={documentAddress(source, hit.document, hit.page)} target="_blank" rel="noreferrer">
                      {hit.document}
                    </a>{" "}
                    <span className="muted small">{hit.location}</span>
                  </p>
                  <Excerpt text={hit.text} />
                </article>
              ))}
            </>
          )}
        </Loaded>
      ) : (
        <p className="muted small">{t.knowledge.searchText}</p>
      )}
    </Section>
  );
}
