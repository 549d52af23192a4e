import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { t } from "../i18n";

const shownAtFirst = 20_000;

export function Code({ text, label, wrap }: { text: string; label?: string; wrap?: boolean }) {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > shownAtFirst;
  return (
    <div className="code">
      {label && <div className="code-label">{label}</div>}
      <CopyButton text={text} />
      <pre tabIndex={0} className={wrap ? "verbatim" : undefined}>
        {cut ? text.slice(0, shownAtFirst) + "…" : text}
      </pre>
      {cut && (
        <button type="button" className="more" onClick={() => setWhole(true)}>
          {t.showAll}
        </button>
      )}
    </div>
  );
}

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  if (!navigator.clipboard) return null; // browsers offer it only over HTTPS and on localhost
  const label = copied ? t.copied : t.copy;
  return (
    <button
      type="button"
      className="icon-button copy"
      aria-label={label}
      title={label}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    >
      {copied ? <Check /> : <Copy />}
    </button>
  );
}
