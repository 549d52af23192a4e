import { execFileSync, spawn } from "node:child_process";
import { chmodSync, chownSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { once } from "node:events";
import { connect } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { serve } from "./loopback";

const nobody = 65534;

/** Starts a throwaway Dovecot 2.3 with one account, which has one mail. */
export async function startDovecot(login: { user: string; password: string }, mail: string) {
  const folder = mkdtempSync(join(tmpdir(), "werk-dovecot-"));
  // Dovecot keeps no mail as root.
  const account = process.getuid?.() === 0 ? { uid: nobody, gid: nobody } : undefined;
  const user = account ? "nobody" : userInfo().username;
  const group = execFileSync("id", ["-gn", user], { encoding: "utf8" }).trim();
  const probe = await serve(() => {});
  const { port, host } = new URL(probe.url);
  probe.close();

  const settings = `base_dir = ${folder}/run
state_dir = ${folder}/state
log_path = /dev/stderr
listen = 127.0.0.1
protocols = imap
ssl = no
disable_plaintext_auth = no
auth_failure_delay = 0
default_internal_user = ${user}
default_login_user = ${user}
default_internal_group = ${group}
first_valid_uid = 1
mail_location = mbox:${folder}/mail:INBOX=${folder}/mail/inbox
userdb {
  driver = static
  args = uid=${user} gid=${group} home=${folder}
}
passdb {
  driver = passwd-file
  args = ${folder}/passwords
}
service anvil {
  chroot =
}
service imap-login {
  chroot =
  inet_listener imap {
    port = ${port}
  }
}
`;
  mkdirSync(join(folder, "mail"));
  const files = {
    "dovecot.conf": settings,
    passwords: `${login.user}:{PLAIN}${login.password}\n`,
    "mail/inbox": `From sender@example.com Mon Jan  5 09:00:00 2026\n${mail}\n`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  chmodSync(folder, 0o755);
  if (account) for (const name of ["", "mail", "mail/inbox"]) chownSync(join(folder, name), nobody, nobody);

  const dovecot = spawn("/usr/sbin/dovecot", ["-F", "-c", join(folder, "dovecot.conf")], {
    stdio: "ignore",
    ...account,
  });
  const greets = async () => {
    const socket = connect(Number(port), "127.0.0.1");
    await once(socket, "data").finally(() => socket.destroy());
  };
  await vi.waitFor(greets, { timeout: 60_000 });
  return {
    url: `imap://${host}`,
    async close() {
      if (dovecot.kill()) await once(dovecot, "exit");
      rmSync(folder, { recursive: true, maxRetries: 5 });
    },
  };
}
