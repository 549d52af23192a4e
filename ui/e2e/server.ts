import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";

export const password = "correct horse battery";

// No more than this, so that a developer's own keys and WERK_DATABASE never reach a test.
const inherited = { PATH: process.env.PATH, HOME: process.env.HOME, XDG_CACHE_HOME: process.env.XDG_CACHE_HOME };

/** The real binary on a copy of the test project, with a mail server of its own. */
export class Server {
  url = "";
  setupLink = "";
  log = "";
  readonly mails: string[] = [];
  /** While this is set, a mail is received but not confirmed. */
  holdMail = false;
  /** Without it, werk starts with no key and no address for its model. */
  withModel = true;

  private readonly scratch = mkdtempSync(join(tmpdir(), "werk-ui-"));
  private readonly folder = join(this.scratch, "office");
  private process?: ChildProcess;
  private readonly smtp = new SMTPServer({
    disabledCommands: ["AUTH", "STARTTLS"],
    disableReverseLookup: true,
    closeTimeout: 1,
    onData: (data, _session, confirm) =>
      void text(data).then((mail) => {
        this.mails.push(mail);
        if (!this.holdMail) confirm();
      }),
  }).on("error", () => {}); // a killed werk resets its connection

  constructor(private readonly modelUrl: string) {
    cpSync(process.env.WERK_TEST_PROJECT!, this.folder, { recursive: true });
  }

  get pid() {
    return this.process?.pid;
  }

  path = (file: string) => join(this.folder, file);
  read = (file: string) => readFileSync(this.path(file), "utf8");
  write = (file: string, content: string | Buffer) => writeFileSync(this.path(file), content);

  /** Replaces the test project with what `werk init` makes in an empty folder. */
  init(): void {
    rmSync(this.folder, { recursive: true });
    mkdirSync(this.folder);
    this.werk("init");
  }

  /** Runs a command on the project, and returns what it prints. */
  werk(...args: string[]): string {
    const options = { input: password, env: inherited, encoding: "utf8" } as const;
    return execFileSync(process.env.WERK_BINARY!, ["-C", this.folder, ...args], options);
  }

  addUser(email: string, ...flags: string[]): void {
    this.werk("users", "add", email, "--password", ...flags);
  }

  /** Starts werk; after a kill, on the same address. */
  async start(): Promise<void> {
    if (!this.smtp.server.listening) await once(this.smtp.listen(0, "127.0.0.1"), "listening");
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const env = {
      ...inherited,
      ...(this.withModel && { ANTHROPIC_API_KEY: "scripted", ANTHROPIC_BASE_URL: this.modelUrl }),
      SMTP_URL: `smtp://127.0.0.1:${(this.smtp.server.address() as AddressInfo).port}`,
    };
    const werk = spawn(process.env.WERK_BINARY!, ["-C", this.folder, "serve", "--json", "--addr", address], { env });
    this.process = werk;
    const log = text(werk.stderr);
    werk.stderr.on("data", (data) => (this.log += String(data)));
    const announced = await new Promise<string>((resolve, reject) => {
      werk.stdout.once("data", (data) => resolve(String(data)));
      void log.then((output) => reject(new Error(`werk serve ended: ${output}`)));
    });
    const { url, setup_link = "" } = JSON.parse(announced) as { url: string; setup_link?: string };
    [this.url, this.setupLink] = [url, setup_link];
  }

  async kill(): Promise<void> {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
  }

  async close(): Promise<void> {
    await this.kill();
    this.smtp.close();
    rmSync(this.scratch, { recursive: true, force: true });
  }
}
