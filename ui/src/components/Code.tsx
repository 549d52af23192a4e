import { Check, Copy } from "lucide-react";
import { useMemo, useState } from "react";
import { t } from "../i18n";
import { highlighted } from "./highlight";

const shownAtFirst = 20_000;

interface Props {
  text: string;
  language?: string;
  label?: string;
  wrap?: boolean;
}

export function Code({ text, language, label = language, wrap }: Props) {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > shownAtFirst;
  const coloured = useMemo(() => highlighted(text, language), [text, language]);
  return (
    <div className="code">
      {label && <div className="code-label">{label}</div>}
      <CopyButton text={text} />
      <pre tabIndex={0} className={wrap ? "verbatim" : undefined}>
        {cut ? text.slice(0, shownAtFirst) + "…" : coloured}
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
  if (!globalThis.navigator?.clipboard) return null; // browsers offer it only over HTTPS and on localhost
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
