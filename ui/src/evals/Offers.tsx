import { useState } from "react";
import { useApi } from "../api/client";
import type { Row } from "../api/schema";
import { ErrorNotice } from "../components/feedback";
import { Section } from "../components/Page";
import { Table } from "../components/Table";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { workflowOf } from "../workflows/workflow";
import { AddCaseDialog } from "./AddCaseDialog";

/** The cases that users have offered, for an admin to accept or decline. */
export function Offers({ onReviewed }: { onReviewed: () => unknown }) {
  const { data: offers, error, mutate } = useApi<Row<"/evals/offers">[]>("/evals/offers");
  const [reviewed, setReviewed] = useState<string>();
  const close = () => {
    setReviewed(undefined);
    void mutate();
    onReviewed();
  };
  return (
    <>
      <ErrorNotice error={error} />
      {!!offers?.length && (
        <Section title={t.cases.offers}>
          <Table
            rows={offers}
            rowKey={(offer) => offer.id}
            columns={[
              { title: t.cases.offeredBy, kind: "main", cell: (offer) => offer.owner },
              { title: t.agent, minor: true, cell: ({ agent }) => workflowOf(agent) ?? agent },
              { title: t.cases.offeredAt, minor: true, cell: (offer) => dateTime(offer.created) },
              {
                title: t.actions,
                kind: "tools",
                cell: ({ id, owner }) => (
                  <button
                    type="button"
                    className="button"
                    aria-label={t.cases.lookAt(owner)}
                    onClick={() => setReviewed(id)}
                  >
                    {t.cases.look}
                  </button>
                ),
              },
            ]}
          />
        </Section>
      )}
      {reviewed && <AddCaseDialog source={{ offer: reviewed }} onClose={close} />}
    </>
  );
}
