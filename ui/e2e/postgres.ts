import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serve, type Loopback } from "./loopback";

const nobody = 65534;

// Debian keeps the server's programs off the PATH.
const debian = "/usr/lib/postgresql";
const bin = existsSync(debian) ? join(debian, readdirSync(debian).at(-1)!, "bin") : "";

/** Starts a throwaway PostgreSQL server. Its URL is that of an ordinary account, which has run the statements. */
export async function startPostgres(statements: string): Promise<Loopback> {
  const folder = mkdtempSync(join(tmpdir(), "werk-db-"));
  // PostgreSQL refuses to run as root.
  const account = process.getuid?.() === 0 ? { uid: nobody, gid: nobody } : undefined;
  if (account) chownSync(folder, nobody, nobody);
  const run = (program: string, ...args: string[]) =>
    execFileSync(join(bin, program), args, { cwd: folder, ...account });

  const probe = await serve(() => {});
  const { port, host } = new URL(probe.url);
  probe.close();
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off`;
  run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
  run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings);

  const url = `postgres://shop@${host}/shop?sslmode=disable`;
  run("psql", `postgres://postgres@${host}`, "-c", "CREATE ROLE shop LOGIN", "-c", "CREATE DATABASE shop OWNER shop");
  run("psql", url, "-c", statements);
  return {
    url,
    close: () => {
      run("pg_ctl", "stop", "-D", "data", "-m", "immediate");
      rmSync(folder, { recursive: true });
    },
  };
}
