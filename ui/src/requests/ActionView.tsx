import type { Action } from "../api/journal";
import type { Json } from "../api/json";
import { Value } from "../components/Value";
import { t } from "../i18n";

/** What a call would do, in full: an approval is bound to all of it. A tool that does not say shows its arguments. */
export function ActionView({ action, input }: { action: Action | undefined; input: Json }) {
  if (!action?.fields?.length && !action?.body) {
    return (
      <div className="action">
        <Value value={input} />
      </div>
    );
  }
  return (
    <div className="action">
      {action.fields && (
        <dl className="fields">
          {action.fields.map(({ name, value }, i) => (
            <div key={i}>
              <dt>{t.requests.fieldNames.get(name) ?? name}</dt>
              <dd className="verbatim">{value}</dd>
            </div>
          ))}
        </dl>
      )}
      {action.body && <p className="action-body verbatim">{action.body}</p>}
    </div>
  );
}
