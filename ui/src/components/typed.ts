// Reads numbers and dates as people type them. The browser's own controls follow its language and not the
// person's, and drop what they do not expect: they turn 12,50 into 1250.
import { locale, t } from "../i18n";

const markOf = (tag: string) => (new Intl.NumberFormat(tag).format(0.5).includes(",") ? "," : ".");

/** The decimal mark, if the page's language and the browser's agree on it. */
function certainMark(): string | undefined {
  const browsers = /^[a-z]{2,3}\b/.exec(globalThis.navigator?.language ?? "")?.[0] ?? locale;
  return markOf(locale) === markOf(browsers) ? markOf(locale) : undefined;
}

/** A JSON number with the reader's decimal mark. */
export const shownNumber = (digits: string) => digits.replace(".", markOf(locale));

const ungrouped = /^(?<whole>\d*)(?:[.,](?<fraction>\d+))?(?<exponent>e[+-]?\d+)?$/i;
const grouped = /^(?<whole>[1-9]\d{0,2}(?<gap>[.,'’\s])\d{3}(?:\k<gap>\d{3})*)(?:(?!\k<gap>)[.,](?<fraction>\d+))?$/;

/** Returns the digits of a JSON number, or throws an error that says what to type. */
export function readNumber(label: string, typed: string, mark = certainMark()): string {
  const signed = typed.trim().replace(/^[−–]/, "-");
  const text = signed.replace(/^[+-]/, "").replace(/(?<=\d),[-–]$/, "");
  const [asUngrouped, asGrouped] = [ungrouped.exec(text)?.groups, grouped.exec(text)?.groups];
  if (asUngrouped && asGrouped && asGrouped.gap !== mark) {
    throw new Error(t.fields.ambiguous(label, signed, signed.replace(/[.,]/, ""), `${signed}0`));
  }
  const { whole = "", fraction, exponent = "" } = asUngrouped ?? asGrouped ?? {};
  if (!whole && !fraction) throw new Error(t.fields.notNumber(label, shownNumber("1250.50")));
  const digits = whole.replace(/\D/g, "").replace(/^0+/, "") || "0";
  return (signed.startsWith("-") ? "-" : "") + digits + (fraction ? `.${fraction}` : "") + exponent;
}

const isoDate = /^(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)$/;
const dottedDate = /^(?<day>\d\d?)\. ?(?<month>\d\d?)\. ?(?<year>\d{4})$/;

/** "2027-01-31", with or without a time, as the reader writes it. */
export const shownDate = (iso: string) =>
  iso.replace(/^(\d{4})-(\d\d)-(\d\d)/, t.fields.datePattern).replace(/T(?=\d)/, " ");

/** Returns a date as 2027-01-31. One with slashes is refused, since 3/4 is March in one country and April in the next. */
export function readDate(label: string, typed: string): string {
  const { year, month = "", day = "" } = (isoDate.exec(typed.trim()) ?? dottedDate.exec(typed.trim()))?.groups ?? {};
  const iso = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (!new Date(iso).toJSON()?.startsWith(iso)) throw new Error(t.fields.notDate(label, shownDate("2027-01-31")));
  return iso;
}

/** Returns a date with a time in the browser's zone as RFC 3339. */
export function readMoment(label: string, typed: string): string {
  const [, date, hour = "", minute] = /^(.+?)[T, ]+(\d\d?):(\d\d)(?: Uhr)?$/.exec(typed.trim()) ?? [];
  const local = date && `${readDate(label, date)}T${hour.padStart(2, "0")}:${minute}`;
  // This also refuses the hour that is skipped when summer time begins.
  if (!local || new Date(local).getHours() !== Number(hour)) {
    throw new Error(t.fields.notDate(label, shownDate("2027-01-31T09:30")));
  }
  const minutes = -new Date(local).getTimezoneOffset();
  const pad = (n: number) => String(Math.floor(n)).padStart(2, "0");
  return `${local}:00${minutes < 0 ? "-" : "+"}${pad(Math.abs(minutes) / 60)}:${pad(Math.abs(minutes) % 60)}`;
}
