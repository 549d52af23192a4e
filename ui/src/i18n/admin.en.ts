import type { Params } from "./shared";

const runs = (n: number) => `${n.toLocaleString("en")} ${n === 1 ? "run" : "runs"}`;

export const manageAgents = {
  make: "New agent",
  copy: "Copy",
  rename: "Rename",
  delete: "Delete",
  copyTitle: (name: string) => `Copy ${name}`,
  renameTitle: (name: string) => `Rename ${name}`,
  deleteTitle: (name: string) => `Delete ${name}`,
  name: "Name",
  nameHint: "Letters from a to z, digits, _ and -",
  descriptionHint: "People read this when they choose an agent.",
  firstInstructions: "Answer in the user's language. Take facts from your tools, and say so when you do not know.",
  next: "Continue",
  renameText: "Its chats and waiting runs go on, and programs that use the old name still reach it.",
  deleteText:
    "Its chats can still be read, but not continued. Its runs stay in the log, and its suites keep their cases.",
  cancels: (n: number) => `This stops ${runs(n)} that ${n === 1 ? "has" : "have"} not ended, with all open requests.`,
  deleteConfirm: "Delete the agent",
  access: "Who may use it",
  nobody: "The file admits nobody at the moment.",
  unknown: (names: string) => `No account has these yet: ${names}`,
  improve: "Improve and test",
  editTool: "Edit and test",
  connect: "Connect a system",
  askAdminForKey: "This agent has no key for its model yet. Please tell an admin.",
};

export const runTotals = {
  sort: "Sort by",
  orders: { newest: "Date", cost: "Cost" },
  sum: (n: number, cost: string) => `${runs(n)} for ${cost}. The charts, the list and the export hold the same runs.`,
  unlisted: (parts: string) => `Also spent on these days, with no row here: ${parts}.`,
  kinds: {
    evals_usd: "evals and tuning",
    knowledge_usd: "indexing documents",
    erased_usd: "erased chats",
  },
  erasedOrEarlier: "erased chats, and runs that began earlier",
};

export const adminReasons = {
  no_agent: ({ agent }: Params) =>
    `There is no agent ${agent}. It may have been deleted; start a new chat with another.`,
  no_model_key: ({ name }: Params) => `This agent cannot run until its model has a key (${name}).`,
  agent_former_name: ({ agent }: Params) => `The earlier chats of ${agent} still need this name. Choose another.`,
  agent_at_work: ({ agent }: Params) =>
    `This agent is at work for ${agent}. Rename it once that run has ended or been stopped.`,
  agent_in_use: ({ files }: Params) => `This agent cannot be deleted while it is used in ${files}.`,
  agent_has_runs: () =>
    "More runs of this agent have begun meanwhile, so nothing was deleted. Close this and try again.",
  bad_time_limit: () => "A time limit must be above zero, such as 90s or 10m.",
  field_at_least: ({ field, limit }: Params) => `“${field}” must be at least ${limit}.`,
  field_above: ({ field, limit }: Params) => `“${field}” must be above ${limit}.`,
  field_at_most: ({ field, limit }: Params) => `“${field}” may be at most ${limit}.`,
  field_too_short: ({ field, limit }: Params) =>
    limit === "1" ? `“${field}” must not be empty.` : `“${field}” needs at least ${limit} characters.`,
  field_too_long: ({ field, limit }: Params) => `“${field}” may have at most ${limit} characters.`,
  field_too_many: ({ field, limit }: Params) => `“${field}” may have at most ${limit} items.`,
  field_missing: ({ field }: Params) => `“${field}” is missing.`,
  field_whole_number: ({ field }: Params) => `“${field}” must be a whole number.`,
  field_invalid: ({ field }: Params) => `The value of “${field}” is not valid.`,
};

/** The words for the API's fields that people fill in. */
export const fieldNames: Partial<Record<string, string>> = {
  cost_usd: "Cost in US dollars",
  since: "From",
  until: "To",
};
