import { Wrench } from "lucide-react";
import { Link } from "wouter";
import { useApi } from "../api/client";
import { Loaded, Notice } from "../components/feedback";
import { Page } from "../components/Page";
import { t } from "../i18n";
import { CaseList } from "./CaseList";
import { workbenchLink, type Suite } from "./evals";

export function SuitePage({ name }: { name: string }) {
  const suites = useApi<Suite[]>("/evals/suites");
  const suite = suites.data?.find((other) => other.name === name);
  const improve = suite?.agent && (
    <Link className="button" href={workbenchLink({ agent: suite.agent, suite: name })}>
      <Wrench /> {t.workbench.title}
    </Link>
  );
  return (
    <Page
      title={name}
      text={suite?.workflow ?? suite?.agent}
      back={{ href: "/evals", label: t.nav.evals }}
      actions={improve}
    >
      {suite?.error && (
        <Notice tone="danger" details={[suite.error]}>
          {name}
        </Notice>
      )}
      <Loaded from={suites}>{() => <CaseList suite={name} exists agent={suite?.agent ?? ""} />}</Loaded>
    </Page>
  );
}
