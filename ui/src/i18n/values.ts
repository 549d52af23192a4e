import { locale } from ".";
import { isNumber, plain, type Json } from "../api/json";

const money = /amount|total|price|sum|cost|net|gross|balance|revenue|betrag|preis|brutto|saldo|umsatz|eur|usd|chf/i;
const decimal = /^-?(?:0|[1-9]\d*)(?:\.(\d{1,20}))?$/;
const isoDate = /^\d{4}-\d\d-\d\d(?:[T ](\d\d:\d\d)(:\d\d)?(Z|[+-]\d\d:\d\d)?)?$/;

const formats = new Map<string, Intl.NumberFormat>();

function withDigits(digits: number): Intl.NumberFormat {
  const key = String(digits);
  if (!formats.has(key))
    formats.set(key, new Intl.NumberFormat(locale, { minimumFractionDigits: digits, maximumFractionDigits: digits }));
  return formats.get(key)!;
}

const hasFraction = (value: Json | undefined) => decimal.exec(plain(value))?.[1] !== undefined;

/**
 * A named value in the reader's format, with all its digits. A whole number may be an ID
 * or a year, so it stays as it is unless it is an amount in a column that has fractions.
 */
export function forReader(name: string, value: Json | undefined, column: (Json | undefined)[] = []): string {
  const text = plain(value);
  const isMoney = money.test(name);
  const number = isNumber(value) || isMoney ? decimal.exec(text) : null;
  if (!number) return (typeof value === "string" && dateForReader(text)) || text;
  const digits = number[1]?.length ?? 0;
  if (digits === 0 && !(isMoney && column.some(hasFraction))) return text;
  return withDigits(isMoney ? Math.max(digits, 2) : digits).format(text as Intl.StringNumericLiteral);
}

/** A time without a zone is shown as it is written, and one with a zone in the reader's. */
function dateForReader(text: string): string | undefined {
  const match = isoDate.exec(text);
  if (!match) return undefined;
  const [, time, seconds = ":00", zone] = match;
  const day = text.slice(0, 10);
  const moment = new Date(`${day}T${time ?? "00:00"}${seconds}${zone ?? "Z"}`);
  // A day such as 30 February would become one in March.
  if (Number.isNaN(moment.getTime()) || new Date(day).toISOString().slice(0, 10) !== day) return undefined;
  const timeStyle = seconds === ":00" ? "short" : "medium";
  return moment.toLocaleString(locale, {
    dateStyle: "medium",
    timeStyle: time ? timeStyle : undefined,
    timeZone: zone ? undefined : "UTC",
  });
}
