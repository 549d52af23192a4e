// A value of a parameter on one line, as a person types it: a text needs no quotes.
import { isNumber, isObject, parseJson, parseNumber, printJson, type Json, type JsonObject } from "../api/json";
import { readNumber, shownNumber } from "../components/typed";

export const objectIn = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

/** The types that a schema allows, without null. */
export const typesOf = (schema: JsonObject) =>
  [schema.type].flat().filter((type): type is string => typeof type === "string" && type !== "null");

export function tryJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export const linesOf = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);

/** Reads 0142 as a text for a string and as a number for a number. Quotes and braces always mean JSON. */
export function readValue(label: string, typed: string, schema: JsonObject): Json {
  const [text, types] = [typed.trim(), typesOf(schema)];
  const json = tryJson(text);
  if (json !== undefined && (/^["{]/.test(text) || (json === null && [schema.type].flat().includes("null"))))
    return json;
  if (types.length > 0 && types.every((type) => type === "number" || type === "integer")) {
    return parseNumber(readNumber(label, text));
  }
  return json === undefined || types.join() === "string" ? text : json;
}

/** A value in the plainest form that `readValue` reads as the same. */
export function shownValue(value: Json, schema: JsonObject): string {
  const json = printJson(value);
  const plain = typeof value === "string" ? value : isNumber(value) ? shownNumber(json) : json;
  try {
    return plain && !plain.includes("\n") && printJson(readValue("", plain, schema)) === json ? plain : json;
  } catch {
    return isNumber(value) ? `${json}e0` : json; // 1.250 could be read in two ways
  }
}
