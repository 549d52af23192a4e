import { Plug, Plus } from "lucide-react";
import { Link } from "wouter";
import { useApi } from "../api/client";
import { Badge, Empty, ErrorNotice, Loaded } from "../components/feedback";
import { Page, Section } from "../components/Page";
import { t } from "../i18n";
import { SecretList } from "./Secrets";
import { lookOf, pathOf, type Secret, type System } from "./systems";

export function SystemsPage() {
  const systems = useApi<System[]>("/systems");
  const secrets = useApi<Secret[]>("/secrets");
  const connect = (
    <Link href="/systems/new" className="button primary">
      <Plus /> {t.systems.connect}
    </Link>
  );
  return (
    <Page title={t.systems.title} text={t.systems.text} actions={!!systems.data?.length && connect}>
      <Loaded from={systems}>
        {(all) => (
          <>
            {all.length === 0 ? (
              <Empty icon={Plug} title={t.systems.none} action={connect}>
                {t.systems.noneText}
              </Empty>
            ) : (
              <div className="tiles">
                {all.map((system) => (
                  <Tile key={pathOf(system)} system={system} />
                ))}
              </div>
            )}
            <ErrorNotice error={secrets.error} />
            {!!secrets.data?.length && (
              <Section title={t.systems.secrets}>
                <p className="muted">{t.systems.secretsText}</p>
                <SecretList secrets={secrets.data} />
              </Section>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Tile({ system }: { system: System }) {
  const { icon: Icon, label } = lookOf(system);
  return (
    <Link href={pathOf(system)} className="card tile">
      <h2>{system.name}</h2>
      <p className="muted">{system.description ?? system.address}</p>
      <div className="chips">
        <Badge>
          <Icon /> {label}
        </Badge>
        {system.personal && <Badge>{t.systems.personal}</Badge>}
      </div>
      <p className="muted small">{system.agents ? t.systems.usedBy(system.agents.join(", ")) : t.systems.unused}</p>
    </Link>
  );
}
