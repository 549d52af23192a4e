import { get, query } from "../api/client";
import type { Request } from "../api/journal";
import type { InboxRow } from "./rows";

export type View = "waiting" | "asked" | "decided";

/** Like requests of one run. A row never leaves its group, whatever becomes of it. */
export interface Group {
  key: string;
  /** It holds calls that were approved and not carried out. */
  unseen: boolean;
  ids: string[];
}

const pageSize = 200;
const idsInOneAddress = 100;

/** The lists of each view, in the order in which they are shown. */
const sources: Record<View, Record<string, string>[]> = {
  waiting: [
    { can_decide: "true", kind: "unknown_outcome" },
    { unseen: "true" },
    { can_decide: "true", kind: "connect" },
    { can_decide: "true", kind: "question" },
    { can_decide: "true", kind: "approval" },
  ],
  asked: [{ asked: "true" }],
  decided: [{ decided: "true" }],
};

const list = (parameters: Record<string, string | undefined>) =>
  get<InboxRow[]>(`/requests${query({ ...parameters, limit: pageSize })}`);

export const groupKey = (request: Request) => [request.root, request.kind, request.tool].join(" ");

/** A request is opened, decided and ended, in that order. An answer that arrives late must not take it back. */
const stage = (row: InboxRow) => Number(Boolean(row.decision)) + Number(Boolean(row.outcome));

const isSettled = (row: InboxRow) => Boolean(row.decision && row.outcome && !row.unseen);

/**
 * The rows of one view of the inbox. Their content is live, and their places are not: a row is
 * added by itself only at the end, and none is moved or removed until the person asks for that.
 */
export class Desk {
  version = 0;
  groups: Group[] = [];
  loaded = false;
  /** The page cannot know at the moment whether its rows are current. */
  lost = false;
  error: Error | undefined;
  /** For each of the view's lists, the row after which it goes on. */
  cursors: (string | undefined)[] = [];
  readonly rows = new Map<string, InboxRow>();
  /** The rows that belong here, and would move others if they were shown. */
  readonly held = new Set<string>();
  private readonly placed = new Set<string>();
  private readonly listeners = new Set<() => void>();

  constructor(
    readonly view: View,
    private readonly viewer: string,
  ) {}

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  get hasMore(): boolean {
    return this.cursors.some(Boolean);
  }

  report(state: { lost?: boolean; error?: Error }): void {
    Object.assign(this, state);
    this.version++;
    for (const listener of this.listeners) listener();
  }

  /** Lists the view anew, in its proper order and without what no longer belongs. */
  async arrange(): Promise<void> {
    const pages = await Promise.all(sources[this.view].map(list));
    this.groups = [];
    this.placed.clear();
    this.loaded = true;
    this.showPages(pages);
  }

  async loadMore(): Promise<void> {
    const next = sources[this.view].map(async (source, i) =>
      this.cursors[i] ? list({ ...source, after: this.cursors[i] }) : [],
    );
    this.showPages(await Promise.all(next));
  }

  /** Learns what has happened while no changes were heard. */
  async catchUp(): Promise<void> {
    if (!this.loaded) return this.arrange();
    const unsettled = [...this.rows.values()].filter((row) => !isSettled(row)).map((row) => row.id);
    const [pages] = await Promise.all([Promise.all(sources[this.view].map(list)), this.reread(unsettled)]);
    this.take(pages.flat());
  }

  /** Reads the approved calls again that may have come to wait for another request. No change of theirs would tell that. */
  async checkWaiting(): Promise<void> {
    const isPending = (row: InboxRow) =>
      row.kind === "approval" && row.decision?.decision === "approve" && !row.outcome;
    const isBlockedInSight = (row: InboxRow) => this.rows.get(row.waits_for?.request ?? "")?.can_decide;
    const unclear = [...this.rows.values()].filter((row) => isPending(row) && !isBlockedInSight(row));
    await this.reread(unclear.slice(0, idsInOneAddress).map((row) => row.id));
  }

  async reread(ids: string[]): Promise<void> {
    for (let i = 0; i < ids.length; i += idsInOneAddress) {
      const asked = ids.slice(i, i + idsInOneAddress);
      const found = await list({ ids: asked.join() });
      // The others were erased with their chat, or the viewer has left their pool.
      const gone = asked.filter((id) => !found.some((row) => row.id === id)).flatMap((id) => this.rows.get(id) ?? []);
      this.take([...found, ...gone.map((row) => ({ ...row, can_decide: false, unseen: false }))]);
    }
  }

  /** Takes rows that are new or have changed. */
  take(rows: InboxRow[]): void {
    const arrived = rows.map((row) => this.store(row)).filter((row) => !this.placed.has(row.id));
    const isIdle = ![...this.placed].some((id) => this.belongs(this.rows.get(id)!));
    for (const row of arrived) {
      this.held.delete(row.id);
      if (!this.belongs(row)) continue;
      if (this.loaded && this.fitsAtEnd(row, isIdle)) this.place(row);
      else this.held.add(row.id);
    }
    this.report({});
  }

  private showPages(pages: InboxRow[][]): void {
    this.cursors = pages.map((page) => page[pageSize - 1]?.id);
    const listed = pages.flat().map((row) => this.store(row));
    // What was heard while the lists were on their way may be missing from them.
    const heard = this.hasMore ? [] : [...this.held].map((id) => this.rows.get(id)!);
    for (const row of [...listed, ...heard]) {
      if (this.belongs(row) && !this.placed.has(row.id)) this.place(row);
    }
    this.held.clear();
    this.report({ error: undefined });
  }

  private store(row: InboxRow): InboxRow {
    const known = this.rows.get(row.id);
    if (known && stage(known) > stage(row)) return known;
    this.rows.set(row.id, row);
    return row;
  }

  private belongs(row: InboxRow): boolean {
    if (this.view === "decided") return Boolean(row.decision);
    if (this.view === "asked") return !row.decision && Boolean(row.pool) && row.owner === this.viewer;
    return row.can_decide || Boolean(row.unseen);
  }

  /** What should come first goes to the end only if nothing else waits. */
  private fitsAtEnd(row: InboxRow, isIdle: boolean): boolean {
    const group = this.groupOf(row);
    if (this.hasMore || (group && group !== this.groups.at(-1))) return false;
    return isIdle || (row.kind === "approval" && !row.decision);
  }

  private groupOf(row: InboxRow): Group | undefined {
    const key = this.keyOf(row);
    return this.groups.findLast((group) => group.key === key);
  }

  private keyOf(row: InboxRow): string {
    return this.view === "waiting" && row.unseen ? `unseen ${groupKey(row)}` : groupKey(row);
  }

  private place(row: InboxRow): void {
    const group = this.groupOf(row);
    if (group) group.ids.push(row.id);
    else this.groups.push({ key: this.keyOf(row), unseen: this.keyOf(row) !== groupKey(row), ids: [row.id] });
    this.placed.add(row.id);
  }
}
