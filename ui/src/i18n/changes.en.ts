import type { Params } from "./shared";

export const changes = {
  review: "Review the change",
  save: "Save the change",
  nothing: "This changes nothing in the files.",
  created: (file: string) => `${file} (new)`,
  deleted: (file: string) => `${file} (deleted)`,
  renamed: (from: string, to: string) => `${to} (was ${from})`,
  variables: (names: string) => `Kept in .env, and never shown again: ${names}`,
  setVariables: (names: string) => `Set these variables where the server runs: ${names}`,
  unsavable: {
    read_only: "Not saved: the server cannot write these files. Commit the change where they are kept.",
    several_nodes:
      "Not saved: werk runs on several nodes, each with its own files. Commit the change, and deploy it to all.",
  },
  download: "Download the patch",
  howToApply: "In the project's folder, run: git apply werk.patch",
  byHand: "A secret that stands in the file is hidden here, so git cannot apply this patch. Make the change by hand.",
  onlyInFile: (file: string) => `These can be set only in ${file} itself.`,
};

export const changeReasons = {
  change_breaks: () => "The project would have mistakes with this change, so nothing was saved.",
  change_files_broken: () =>
    "The project's files have mistakes already, so nothing was saved. Mend those in the files first.",
  change_not_written: ({ file }: Params) => `The server could not write ${file}, so nothing was saved.`,
  change_stops_agent: ({ agent }: Params) =>
    `The agent ${agent} could not run with this model, so nothing was saved. Check its spelling.`,
  change_bad_name: () => "A name has up to 50 letters from a to z, digits, _ and -.",
  change_name_taken: ({ file }: Params) => `This name is taken by ${file}. Choose another.`,
  change_bad_file: () => "The app cannot change this file.",
  change_link: ({ file }: Params) => `${file} is a link out of the project. Edit the file itself.`,
  change_layout: ({ file }: Params) => `The layout of ${file} leaves no safe way to change this. Edit the file itself.`,
  change_only_in_files: () => "For the server's safety, this can be set only in the project's files.",
  change_secret_moves: ({ name }: Params) =>
    `${name} would send a stored secret to another address. Enter all its secrets anew, or use another name.`,
  change_database_url: () =>
    "Write the database as postgres://user:password@host/database, with %-escapes for special characters in the password.",
  change_variable_fixed: ({ name }: Params) =>
    `${name} is set in the server's environment, and can be changed only there.`,
  change_variable_name: ({ name }: Params) => `The app cannot set the variable ${name}.`,
};
