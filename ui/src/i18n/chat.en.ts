import { connectionReasons, connections } from "./connections.en";
import type { Params } from "./shared";

const tellAnAdmin = "Try again later, and tell an admin if it lasts.";

/** What happened and what to do. The card adds whether anything was changed. */
export const chatReasons = {
  ...connectionReasons,
  explained: ({ text }: Params) => text ?? "",
  unreachable: () => `The other system cannot be reached. ${tellAnAdmin}`,
  connection_lost: () => `The connection to the other system broke off. ${tellAnAdmin}`,
  access_refused: () => "The other system did not accept the login, or does not allow this. Please tell an admin.",
  not_there: () => "The other system does not have what was asked for. Check the number or name.",
  system_busy: () => "The other system gets too many requests. Try again in a few minutes.",
  system_failed: () => `The other system has a fault. ${tellAnAdmin}`,
  request_refused: () => "The other system did not accept these values. Check them, and ask again.",
  page_refused: () => "The website did not hand out this page. Open it yourself, and paste what matters.",
  mail_unreachable: () => `The mail server cannot be reached, so no mail went out. ${tellAnAdmin}`,
  mail_refused: () => `The mail server did not take the mail, so none went out. ${tellAnAdmin}`,
  recipient_refused: ({ address }: Params) =>
    `The mail server refuses ${address}, so no mail went out. Check the address.`,
  answer_diverted: ({ to, from }: Params) => `The answer goes to ${to}, but the mail came from ${from}.`,
  answers_own_mail: () => "werk does not answer its own mail.",
  answers_program: () =>
    "A program wrote the mail that this would answer, and two programs could answer each other for ever.",
  file_protected: () => "The file is protected by a password. Attach a copy without one.",
  file_damaged: () => "The file is damaged. Save it again, and attach the new copy.",
  file_too_long: () => "The file is too large to read. Attach only the part that matters.",
  file_unsupported: () => "This kind of file cannot be read. Save it as a PDF, Word, Excel or text file.",
  file_missing: () => "There is no such file. Check the name, or attach it.",
  cannot_read_files: ({ agent }: Params) =>
    `${agent} cannot read files. Remove them, or start a chat with another agent.`,
  step_failed: ({ step }: Params) => `The step “${step}” did not succeed.`,
  not_approved: () => "It was denied, or not approved in time.",
  limit_reached: () => "This part of the task was not finished.",
  written_elsewhere: () =>
    "This, or something like it, was already done in another version of this chat. It may happen twice.",
  note_unattended: () => "Notes change only in a chat with you.",
  note_length: ({ most }: Params) => `A note must have from 1 to ${most} characters.`,
  notes_full: ({ most }: Params) => `You have ${most} notes, which is the limit. Delete some under Settings.`,
  no_note: () => "This note no longer exists.",
};

export const chatTexts = {
  connections,
  technicalName: "Technical name:",
  failure: {
    unchanged: "Nothing was changed.",
    changed: "These changes were made before, and still stand:",
    perhaps: (title: string) => `${title} (perhaps)`,
    more: (n: number) => `and ${n.toLocaleString("en")} more`,
    next: "Ask again, and tell an admin if it keeps failing.",
    silent: "The model gave no answer.",
    afterLimit: {
      output: "Write “go on” for the rest, or ask for less.",
      window: "Start a new chat.",
      daily_budget: "Try again tomorrow, or ask an admin.",
    } as Params,
    afterOtherLimit: "Write “go on”, or ask for a smaller part of the task.",
  },
  versions: {
    regenerate: "Answer again",
    edit: "Edit message",
    editHint: "This starts a new version of the chat from here. The present one stays in your list.",
    begins: "A new version of the chat begins here.",
    original: "Open the earlier version",
    written:
      "These changes were made in another version of this chat, and still stand. None is repeated unless it is approved.",
    erased: "details deleted with that version",
    rename: "Rename chat",
    title: "Title",
  },
  memory: {
    title: "Memory",
    text: "Agents with a memory get these notes at the start of each of your chats. No other user's chat does.",
    none: "No notes yet",
    noneText: "Tell an agent what it should remember.",
    note: "Note",
    made: "Made",
    edit: "Edit note",
    delete: "Delete note",
    deleteText: "New chats no longer get this note. Earlier chats stay as they are.",
    manage: "Manage notes",
    why: "This chat holds text from other sources, so notes change only with your yes.",
    calls: { remember: "Remember", forget: "Forget" } as Params,
  },
};
