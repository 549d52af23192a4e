import { CalendarClock, Workflow as WorkflowIcon } from "lucide-react";
import { Link } from "wouter";
import { at } from "../api/client";
import { Badge, Empty, Loaded } from "../components/feedback";
import { Page } from "../components/Page";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { useWorkflows, type Workflow } from "./workflow";

export function WorkflowsPage() {
  return (
    <Page title={t.nav.workflows} text={t.workflows.text}>
      <Loaded from={useWorkflows()}>
        {(workflows) =>
          workflows.length === 0 ? (
            <Empty icon={WorkflowIcon} title={t.workflows.none}>
              {t.workflows.noneText}
            </Empty>
          ) : (
            <div className="tiles">{workflows.map(tile)}</div>
          )
        }
      </Loaded>
    </Page>
  );
}

function tile({ name, description, steps, schedule }: Workflow) {
  return (
    <Link key={name} href={at`/workflows/${name}`} className="card tile">
      <h2>{name}</h2>
      <p className="muted">{description}</p>
      <div className="chips">
        <Badge>{t.workflows.stepCount(steps.length)}</Badge>
        {schedule?.next && (
          <Badge tone="info">
            <CalendarClock /> {dateTime(schedule.next)}
          </Badge>
        )}
      </div>
    </Link>
  );
}
