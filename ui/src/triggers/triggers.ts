import { at, useApi } from "../api/client";
import type { Got, Item, Row } from "../api/schema";
import { useSession } from "../api/session";

export type Trigger = Row<"/triggers">;
export type Delivery = Row<"/triggers/{workflow}/{origin}/deliveries">;
export type Alert = Item<Got<"/alerts">["alerts"]>;

/** The path of a trigger, in the API and in the web app. */
export const pathOf = ({ workflow, origin }: Trigger) => at`/triggers/${workflow}/${origin}`;

export const useTriggers = () => useApi<Trigger[]>("/triggers", { refreshInterval: 4000 });

/** The alerts that nobody has dismissed. For a member it loads nothing. */
export function useAlerts() {
  const { admin } = useSession();
  return useApi<Got<"/alerts">>(admin ? "/alerts" : null, { refreshInterval: 10_000 });
}

/** A failed run goes on to list its writes, which its own page shows. */
export const firstLine = (text: string) => text.split("\n", 1)[0];
