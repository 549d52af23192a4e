import type { Schema } from "../api/journal";
import { isNumber, isObject, parseJson, parseNumber, plain, printJson, type Json, type JsonObject } from "../api/json";
import { t } from "../i18n";
import { readable } from "../i18n/format";
import { readDate, readMoment, readNumber, shownDate, shownNumber } from "./typed";

type Control = "choice" | "choices" | "number" | "date" | "moment" | "email" | "text" | "items" | "json";

interface Option {
  value: Json;
  label: string;
}

export interface FormField {
  name: string;
  label: string;
  schema: Schema;
  required: boolean;
  control: Control;
  options: Option[];
  /** The given objects of a list. */
  items: JsonObject[];
  /** What the control holds at first. For a choice it is the option's JSON. */
  initial: string;
}

/** What a person has typed into each field that they have touched. */
export type Drafts = Record<string, string>;

/** One object of a list: which of the given ones it began as, and what has been typed into it. */
export interface ItemDraft {
  from?: number;
  drafts: Drafts;
}

/** A longer list is edited as JSON. */
const maxItemsAsFields = 50;

const itemsOf = (given: Json | undefined) =>
  Array.isArray(given) && given.length <= maxItemsAsFields && given.every(isObject) ? given : [];

/** Looks through "this or null". */
function withoutNull(schema: Schema): Schema {
  const forms = schema.anyOf?.filter((form) => form.type !== "null");
  return forms?.length === 1 ? { ...forms[0], ...schema, anyOf: forms[0]?.anyOf } : schema;
}

const option = (value: Json, title?: string): Option => ({
  value,
  label: title ?? (value === true ? t.yes : value === false ? t.no : plain(value)),
});

/** The values of a closed set, in any of the ways in which MCP servers list them. */
function optionsOf(schema: Schema = {}): Option[] | undefined {
  if (schema.enum) return schema.enum.map((value, i) => option(value, schema.enumNames?.[i]));
  const forms = schema.oneOf ?? schema.anyOf;
  return forms?.every((form) => form.const !== undefined)
    ? forms.map((form) => option(form.const!, form.title))
    : undefined;
}

function controlFor(schema: Schema, given: Json | undefined): Control {
  const types = [schema.type ?? []].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : undefined;
  if (optionsOf(schema) || type === "boolean") return "choice";
  if (type === "array" && optionsOf(schema.items)) return "choices";
  if (type === "number" || type === "integer") return "number";
  if (itemsOf(given).length > 0) return "items";
  if (type !== "string") return "json";
  if (schema.format === "date-time" && given === undefined) return "moment"; // a given one keeps its offset
  return schema.format === "date" || schema.format === "email" ? schema.format : "text";
}

function initialText(control: Control, value: Json | undefined): string {
  switch (control) {
    case "json":
      return printJson(value, 2);
    case "choice":
    case "choices":
      return printJson(value);
    case "items":
      return JSON.stringify(itemsOf(value).map((_, from): ItemDraft => ({ from, drafts: {} })));
    case "number":
      return shownNumber(plain(value));
    case "date":
      return shownDate(plain(value));
    default:
      return plain(value);
  }
}

export function formFields(form: Schema, given: JsonObject): FormField[] {
  const unlisted = Object.entries(given).map(([name, value]): [string, Schema] => [
    name,
    typeof value === "string" ? { type: "string" } : isNumber(value) ? { type: "number" } : {},
  ]);
  const listed = Object.entries(form.properties ?? {});
  return [...listed, ...unlisted.filter(([name]) => !form.properties?.[name])].map(([name, declared]) => {
    const [schema, value] = [withoutNull(declared), given[name]];
    const control = controlFor(schema, value);
    return {
      name,
      label: schema.title ?? readable(name),
      schema,
      control,
      required: form.required?.includes(name) ?? false,
      options: optionsOf(schema) ?? optionsOf(schema.items) ?? [option(true), option(false)],
      items: itemsOf(value),
      initial: initialText(control, value),
    };
  });
}

/** The values that a form starts with when nothing is given. */
export function defaultsOf(form: Schema): JsonObject {
  return Object.fromEntries(
    Object.entries(form.properties ?? {}).flatMap(([name, s]) => (s.default === undefined ? [] : [[name, s.default]])),
  );
}

/** Applies the drafts. An untouched value stays exactly as it was given, and an emptied one is left out. */
export function filledIn(form: Schema, given: JsonObject, drafts: Drafts): JsonObject {
  const values = { ...given };
  for (const field of formFields(form, given)) {
    const draft = Object.hasOwn(drafts, field.name) ? drafts[field.name] : undefined;
    if (draft === "") delete values[field.name];
    else if (draft !== undefined) values[field.name] = read(field, draft);
    if (field.required && field.control === "choices") values[field.name] ??= [];
  }
  return values;
}

function read({ name, label, control, schema, items }: FormField, draft: string): Json {
  switch (control) {
    case "items":
      return (JSON.parse(draft) as ItemDraft[]).map(({ from = -1, drafts }) =>
        filledIn(schema.items ?? {}, items[from] ?? {}, drafts),
      );
    case "number":
      return parseNumber(readNumber(label, draft));
    case "date":
      return readDate(label, draft);
    case "moment":
      return readMoment(label, draft);
    case "choice":
    case "choices":
    case "json":
      try {
        return parseJson(draft);
      } catch (cause) {
        throw new Error(t.fields.notJson(name, (cause as Error).message), { cause });
      }
    default:
      return draft;
  }
}
