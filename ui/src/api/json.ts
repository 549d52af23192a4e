import { LosslessNumber, parse, stringify } from "lossless-json";

/** A JSON value. A number that a double would change, such as 9007199254740993 or 12.50, keeps its digits. */
export type Json = null | boolean | number | LosslessNumber | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export function parseNumber(digits: string): number | LosslessNumber {
  const value = Number(digits);
  return String(value) === digits ? value : new LosslessNumber(digits);
}

export function parseJson<T = Json>(text: string): T {
  return parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }) as T;
}

export function printJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? "";
}

export function isNumber(value: unknown): value is number | LosslessNumber {
  return typeof value === "number" || value instanceof LosslessNumber;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);
}

/** A value on one line, with no quotes around a string. */
export function plain(value: Json | undefined): string {
  return typeof value === "string" ? value : value === null ? "" : printJson(value);
}
