import { locale } from "../i18n";
import { readable } from "../i18n/format";

const amountWords = String.raw`\b(amount|total|subtotal|sum|price|cost|fee|net|gross|refund)|betrag|summe|preis|brutto|netto`;
const amountName = new RegExp(String.raw`(${amountWords})( (in )?(eur|usd|chf|gbp|cents?|due|net|gross))?$`, "i");

/** Whether an argument's name says that it is money. The sum of other numbers, such as IDs, would mean nothing. */
export const namesAmount = (name: string) => amountName.test(readable(name));
export const namesCurrency = (name: string) => /(currency( code)?|währung|waehrung)$/i.test(readable(name));

export const isDecimal = (text: string) => /^-?\d{1,30}(\.\d{1,18})?$/.test(text);

const scaleOf = (decimal: string) => decimal.split(".")[1]?.length ?? 0;

/** How many decimals show each of these amounts in full: none, or at least two. */
export function commonScale(decimals: string[]): number {
  const scale = decimals.reduce((most, decimal) => Math.max(most, scaleOf(decimal)), 0);
  return scale && Math.max(scale, 2);
}

/** Adds decimals without rounding. */
export function exactSum(decimals: string[]): string {
  const scale = commonScale(decimals);
  const scaled = (decimal: string) => BigInt(decimal.replace(".", "") + "0".repeat(scale - scaleOf(decimal)));
  const sum = decimals.reduce((total, decimal) => total + scaled(decimal), 0n);
  const digits = String(sum < 0n ? -sum : sum).padStart(scale + 1, "0");
  const unsigned = scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits;
  return sum < 0n ? `-${unsigned}` : unsigned;
}

const formats: Intl.NumberFormat[] = [];

/** An amount as the reader writes it, with every digit. */
export function shownAmount(decimal: string, scale = commonScale([decimal])): string {
  formats[scale] ??= new Intl.NumberFormat(locale, { minimumFractionDigits: scale, maximumFractionDigits: scale });
  return formats[scale].format(decimal as Intl.StringNumericLiteral);
}
