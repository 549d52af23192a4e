import { locale } from ".";

// Building a formatter is slow, so each is built once, at its first use.
function numbers(options: Intl.NumberFormatOptions): (value: number) => string {
  let format: Intl.NumberFormat | undefined;
  return (value) => (format ??= new Intl.NumberFormat(locale, options)).format(value);
}

function dates(options: Intl.DateTimeFormatOptions): (time: string) => string {
  let format: Intl.DateTimeFormat | undefined;
  return (time) => (format ??= new Intl.DateTimeFormat(locale, options)).format(new Date(time));
}

const unit = (name: string, digits = 0) => numbers({ style: "unit", unit: name, maximumFractionDigits: digits });
const dollars = { style: "currency", currency: "USD", currencyDisplay: "narrowSymbol" } as const;
const cents = numbers(dollars);
const fractionsOfCents = numbers({ ...dollars, maximumFractionDigits: 4 });
const [milliseconds, seconds, minutes, hours] = [
  unit("millisecond"),
  unit("second", 1),
  unit("minute"),
  unit("hour", 1),
];
const [kilobytes, megabytes] = [unit("kilobyte", 1), unit("megabyte", 1)];

export const count = numbers({});
export const compact = numbers({ notation: "compact", maximumFractionDigits: 1 });
export const percent = numbers({ style: "percent" });
export const dateTime = dates({ dateStyle: "medium", timeStyle: "short" });
export const month = dates({ month: "long", year: "numeric" });
export const clock = dates({ timeStyle: "medium" });
/** For a date without a time, such as 2027-01-31. */
export const day = dates({ month: "short", day: "numeric", timeZone: "UTC" });

export const cost = (usd: number) => (usd < 0.1 ? fractionsOfCents(usd) : cents(usd));
export const size = (bytes: number) =>
  bytes < 1e6 ? kilobytes(Math.max(bytes, bytes && 100) / 1e3) : megabytes(bytes / 1e6);

export function duration(ms: number): string {
  if (ms < 1e3) return milliseconds(ms);
  if (ms < 120e3) return seconds(ms / 1e3);
  return ms < 7200e3 ? minutes(ms / 60e3) : hours(ms / 3600e3);
}

export const between = (from: string, to: string) => Date.parse(to) - Date.parse(from);

/** "send_reminder" and "sendReminder" both become "Send reminder". */
export function readable(name: string): string {
  const words = name
    .replace(/([a-z])([A-Z])(?=[a-z])/g, (_, a: string, b: string) => `${a} ${b.toLowerCase()}`)
    .replace(/[_-]+/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}
