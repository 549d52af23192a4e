import { CalendarDays } from "lucide-react";
import { useRef, type ComponentProps } from "react";
import { t } from "../i18n";
import { IconButton } from "./IconButton";
import { shownDate } from "./typed";

interface Props extends ComponentProps<"input"> {
  withTime: boolean;
  onPick: (text: string) => void;
}

/** A date that is typed as text, or picked from the browser's calendar. */
export function DateInput({ withTime, onPick, ...input }: Props) {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <div className="date-input row">
      <input {...input} autoComplete="off" placeholder={withTime ? `${t.fields.dateForm} hh:mm` : t.fields.dateForm} />
      <IconButton icon={CalendarDays} label={t.fields.calendar} onClick={() => picker.current?.showPicker()} />
      <input
        ref={picker}
        className="unseen"
        type={withTime ? "datetime-local" : "date"}
        tabIndex={-1}
        aria-hidden
        onChange={({ target }) => onPick(shownDate(target.value))}
      />
    </div>
  );
}
