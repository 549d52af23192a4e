import type { Params } from "./shared";

export const connectionReasons = {
  credentials_refused: () => "The other system did not accept this login. Check it, and try again.",
  credentials_incomplete: () => "The login is not complete. Fill in every field.",
  connection_unreachable: () => "The other system cannot be reached, so nothing was saved. Try again later.",
  connection_key: () => "This server cannot store or open personal logins at present. Please tell an admin.",
  not_connected: ({ connection }: Params) => `No account is connected for ${connection}.`,
  account_refused: ({ connection }: Params) =>
    `${connection} did not accept the old login. It has been renewed, so try again.`,
  token_unavailable: ({ connection }: Params) =>
    `Your login to ${connection} could not be renewed. Try again in a moment.`,
  account_changed: () => "Another account has been connected since this was approved, so it needs a new yes.",
};

export const connections = {
  title: "Connections",
  text: "Agents use these systems with your own account, and only in your own chats and runs.",
  none: "No system needs an account of yours",
  states: { none: "Not connected", connected: "Connected", lapsed: "Not accepted" },
  connect: "Connect",
  connectTo: (name: string) => `Connect ${name}`,
  signIn: "Sign in to connect",
  again: "Connect again",
  notNow: "Not now",
  disconnect: "Disconnect",
  disconnectFrom: (name: string) => `Disconnect ${name}`,
  disconnectText: "werk deletes the stored login. An agent that needs it will ask you again.",
  username: "User name",
  mailbox: "Address of the mailbox",
  token: "Token",
  passwordHint: "Your password for the other system, not for werk. Use an app password if you can.",
  goesTo: (host: string) => `Your login is stored encrypted, and used only for ${host}. The agent never sees it.`,
  asks: (name: string) => `This needs your own account for “${name}”. Connect it, and the work goes on by itself.`,
  lapsed: (name: string) =>
    `Your login to “${name}” is no longer valid, or was mistyped. Connect it again, and the work goes on by itself.`,
  sameAccount: "This waits for the same account as above.",
  notHere: "Connect above. Never type a password here",
  connected: "Account connected",
  declined: "No account connected, so this was not done",
  actsAs: (account: string, name: string) => `Account: ${account} at ${name}`,
  actsWithToken: (account: string, name: string) => `Account: the one that ${account} has connected for ${name}`,
  account: "Account",
  otherAccount: "Other account",
  failures: {
    denied: "You did not allow the access, so no account was connected.",
    expired: "This sign-in took too long, was used already, or gave way to a newer one. Nothing was changed.",
    failed: "The sign-in failed, so no account was connected. Try again, and tell an admin if it lasts.",
  },
};
