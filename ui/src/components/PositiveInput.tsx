import { useState, type ComponentProps } from "react";
import { t } from "../i18n";
import { readNumber, shownNumber } from "./typed";

interface Props extends Omit<ComponentProps<"input">, "value" | "onChange"> {
  label: string;
  value: number;
  /** Gets NaN for what is no number above zero, and the form then refuses to be sent. */
  onChange: (value: number) => void;
}

/** A number above zero, such as a limit. */
export function PositiveInput({ label, value, onChange, ...input }: Props) {
  const [draft, setDraft] = useState<{ text: string; value: number; problem: string }>();
  const current = draft && Object.is(draft.value, value) ? draft : undefined;
  const read = (text: string) => {
    try {
      const typed = Number(readNumber(label, text));
      return typed > 0
        ? { text, value: typed, problem: "" }
        : { text, value: NaN, problem: t.fields.notPositive(label) };
    } catch (error) {
      return { text, value: NaN, problem: (error as Error).message };
    }
  };
  return (
    <input
      {...input}
      ref={(element) => element?.setCustomValidity(current?.problem ?? "")}
      inputMode="decimal"
      autoComplete="off"
      required
      value={current?.text ?? (Number.isFinite(value) ? shownNumber(String(value)) : "")}
      onChange={({ target }) => {
        const next = read(target.value);
        setDraft(next);
        onChange(next.value);
      }}
    />
  );
}
