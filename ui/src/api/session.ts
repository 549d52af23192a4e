import { createContext, use } from "react";
import type { Got, Row } from "./schema";

export type Account = Row<"/users">;
export type Session = Got<"/session">;
export type Project = Got<"/project">;
export type AgentSummary = Row<"/agents">;

export const minPasswordLength = 10;

export const SessionContext = createContext<(Session & { user: Account }) | null>(null);

/** The session of the person who is logged in. */
export function useSession() {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession needs a login");
  return { ...session, admin: session.user.role === "admin" };
}
