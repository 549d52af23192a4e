import { useSearch } from "wouter";
import { useApi } from "../api/client";
import { Loaded } from "../components/feedback";
import { Page } from "../components/Page";
import { t } from "../i18n";
import { BeforeAndAfter } from "./BeforeAndAfter";
import type { Comparison } from "./evals";

export function ComparisonPage() {
  const loaded = useApi<Comparison>(`/evals/compare?${useSearch()}`);
  return (
    <Page title={t.evals.comparison} back={{ href: "/evals", label: t.nav.evals }}>
      <Loaded from={loaded}>{(comparison) => <BeforeAndAfter comparison={comparison} />}</Loaded>
    </Page>
  );
}
