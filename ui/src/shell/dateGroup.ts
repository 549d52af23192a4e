import { t } from "../i18n";
import { month } from "../i18n/format";

const midnight = (time: Date) => new Date(time).setHours(0, 0, 0, 0);

/** The heading under which a chat of this time is listed, by the reader's calendar. */
export function dateGroup(time: string, now = new Date()): string {
  // Rounding evens out the days on which the clocks change.
  const days = Math.round((midnight(now) - midnight(new Date(time))) / 86_400_000);
  if (days <= 0) return t.nav.today;
  if (days === 1) return t.nav.yesterday;
  return days <= 7 ? t.nav.lastWeek : month(time);
}
