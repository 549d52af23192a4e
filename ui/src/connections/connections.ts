import { useApi } from "../api/client";
import type { Request } from "../api/journal";
import type { Row } from "../api/schema";

export type Connection = Row<"/connections">;

/** What it takes to connect an account, as a request or the list of connections says it. */
export type Connectable = NonNullable<Request["connect"]>;

export const useConnections = () => useApi<Connection[]>("/connections");
