import { Database, Globe, Mail, Plug, Terminal, type LucideIcon } from "lucide-react";
import { mutate } from "swr";
import { at } from "../api/client";
import type { Item, Row, Schemas } from "../api/schema";
import { t } from "../i18n";

export type System = Row<"/systems">;
export type Secret = Row<"/secrets">;
export type Offer = Schemas["SystemsOffer"];
export type Failure = Schemas["SystemsFailure"];
export type DraftedTool = Item<Offer["tools"]>;
export type Connection = Schemas["SystemsForm"];
export type Kind = Connection["kind"];

/** The address of a system, in the app and in the API. */
export const pathOf = ({ family, name }: Pick<System, "family" | "name">) => at`/systems/${family}/${name}`;

export const kindIcons: Record<Kind, LucideIcon> = { database: Database, api: Globe, mailbox: Mail, mcp: Plug };

const typeIcons: Partial<Record<string, LucideIcon>> = {
  sql: Database,
  openapi: Globe,
  http: Globe,
  imap: Mail,
  smtp: Mail,
  program: Terminal,
};

export const lookOf = ({ type }: System) => ({ icon: typeIcons[type] ?? Plug, label: t.systems.types[type] ?? type });

export const chosenKeys = (offer: Offer) => new Set(offer.tools?.filter((tool) => tool.chosen).map((tool) => tool.key));

/** Returns a copy of a set with or without some items. */
export function withItems(set: ReadonlySet<string>, items: string[], on: boolean): Set<string> {
  const next = new Set(set);
  for (const item of items) {
    if (on) next.add(item);
    else next.delete(item);
  }
  return next;
}

export const sameItems = (a: ReadonlySet<string>, b: ReadonlySet<string>) =>
  a.size === b.size && [...a].every((item) => b.has(item));

/** Reads again all that a change to a system or a secret may have changed. */
export const refreshLists = () =>
  mutate((key) => typeof key === "string" && /^\/(systems$|secrets$|agents|connections)/.test(key));
