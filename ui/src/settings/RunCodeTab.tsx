import { useState } from "react";
import { query, useApi } from "../api/client";
import type { Got } from "../api/schema";
import { ChangeDialog } from "../changes/ChangeDialog";
import { Loaded, Notice } from "../components/feedback";
import { Field, Form, listOf, Submit, Toggle } from "../components/forms";
import { Section } from "../components/Page";
import { t } from "../i18n";

type PolicyPage = Got<"/policies/run-code">;
type Policy = PolicyPage["policy"];

const address = "/policies/run-code";

export function RunCodeTab() {
  const loaded = useApi<PolicyPage>(address, { revalidateOnFocus: false, revalidateOnReconnect: false });
  return (
    <Loaded from={loaded}>
      {(page) => <PolicyForm page={page} onSaved={(saved) => loaded.mutate(saved, { revalidate: false })} />}
    </Loaded>
  );
}

function PolicyForm({ page, onSaved }: { page: PolicyPage; onSaved: (page: PolicyPage) => Promise<unknown> }) {
  const [edits, setEdits] = useState<Partial<Policy> & { teams?: string; users?: string }>({});
  const [state, setState] = useState<"editing" | "reviewing" | "saved">("editing");
  const { access } = page.policy;
  const { teams, users, ...policy } = {
    teams: access?.teams?.join(", "),
    users: access?.users?.join(", "),
    ...page.policy,
    ...edits,
  };
  const edit = (change: typeof edits) => {
    setEdits({ ...edits, ...change });
    setState("editing");
  };
  const text = (key: "timeout" | "memory" | "disk" | "output" | "approval") => ({
    value: policy[key] ?? "",
    onChange: (event: { target: { value: string } }) => edit({ [key]: event.target.value }),
  });
  const body = { ...policy, access: { teams: listOf(teams, access?.teams), users: listOf(users) } };
  const saved = async (answer: PolicyPage) => {
    await onSaved(answer);
    setEdits({});
    setState("saved");
  };
  const limits = t.runCode.limits;
  return (
    <Form onSubmit={() => Promise.resolve(setState("reviewing"))}>
      {page.sandbox.ok ? (
        <Notice tone="neutral">{t.runCode.sandboxWorks}</Notice>
      ) : (
        <Notice tone="danger" details={[page.sandbox.problem ?? ""]}>
          {t.runCode.noSandbox}
        </Notice>
      )}
      <div className="columns">
        <div className="stack loose">
          <Section title={t.runCode.who}>
            <Toggle
              label={t.runCode.enabled}
              hint={t.runCode.enabledHint}
              checked={policy.enabled}
              onChange={(enabled) => edit({ enabled })}
            />
            <Field label={t.users.teams}>
              <input value={teams ?? ""} onChange={(event) => edit({ teams: event.target.value })} />
            </Field>
            <Field label={t.users.title} hint={t.runCode.accessHint}>
              <input value={users ?? ""} onChange={(event) => edit({ users: event.target.value })} />
            </Field>
            <Field label={t.requests.kinds.approval}>
              <select {...text("approval")}>
                <option value="none">{t.approval.none}</option>
                <option value="required">{t.approval.owner}</option>
                {page.pools.map((pool) => (
                  <option key={pool} value={pool}>
                    {t.requests.poolDecides(pool)}
                  </option>
                ))}
              </select>
            </Field>
          </Section>
          <Section title={t.runCode.languages}>
            {page.languages.map(({ name, version, problem }) => (
              <Toggle
                key={name}
                label={name}
                hint={problem ?? version}
                checked={policy.languages.includes(name)}
                onChange={(on) =>
                  edit({
                    languages: on ? [...policy.languages, name] : policy.languages.filter((other) => other !== name),
                  })
                }
              />
            ))}
          </Section>
        </div>
        <div className="stack loose">
          <Section title={t.runCode.limitsTitle}>
            <div className="filters">
              {(["timeout", "memory", "disk", "output"] as const).map((key) => (
                <Field key={key} label={limits[key === "timeout" ? "time" : key] ?? key}>
                  <input required {...text(key)} />
                </Field>
              ))}
              <Field label={limits.processes ?? ""}>
                <input
                  type="number"
                  min={1}
                  required
                  value={policy.processes || ""}
                  onChange={(event) => edit({ processes: event.target.valueAsNumber })}
                />
              </Field>
            </div>
          </Section>
          <Section title={t.runCode.interpreters}>
            <p className="muted small">{t.changes.onlyInFile("werk.yaml")}</p>
            <Field label="Python" hint={t.runCode.pythonHint}>
              <input readOnly value={policy.python ?? ""} />
            </Field>
            <Field label="Node" hint={t.runCode.nodeHint}>
              <input readOnly value={policy.node ?? ""} />
            </Field>
            <Field label="node_modules" hint={t.runCode.modulesHint}>
              <input readOnly value={policy.node_modules ?? ""} />
            </Field>
          </Section>
        </div>
      </div>
      {state === "saved" && <Notice tone="success">{t.agents.saved("werk.yaml")}</Notice>}
      {state === "reviewing" && (
        <ChangeDialog
          title={t.changes.review}
          request={{ method: "PUT", path: address + query({ version: page.version }), body }}
          onSaved={saved}
          onClose={() => setState((now) => (now === "saved" ? now : "editing"))}
        />
      )}
      <Submit>{t.save}</Submit>
    </Form>
  );
}
