import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { serve } from "./loopback";

/**
 * Another company's system with accounts of its own. It takes OAuth with PKCE, the token "token-NAME"
 * and the password "secret", and tells each caller whose data they see.
 */
export async function startProvider() {
  const challenges = new Map<string, string>();
  /** The accounts whose logins it no longer accepts. */
  const revoked = new Set<string>();
  /** The account of each write. */
  const writers: string[] = [];

  const loginPage = ({ searchParams: asked }: URL) => {
    const link = (label: string, answer: Record<string, string>) => {
      const query = new URLSearchParams({ ...answer, state: asked.get("state")! });
      return `<p><a href="${asked.get("redirect_uri")}?${query.toString()}">${label}</a></p>`;
    };
    const accounts = ["a.berger", "b.okafor"];
    for (const account of accounts) challenges.set(account, asked.get("code_challenge")!);
    return accounts.map((code) => link(code, { code })).join("") + link("Refuse", { error: "access_denied" });
  };

  const grant = (form: URLSearchParams) => {
    const account = form.get("code") ?? "";
    const proof = createHash("sha256").update(form.get("code_verifier") ?? "");
    if (challenges.get(account) !== proof.digest("base64url")) return undefined;
    revoked.delete(account);
    const claims = Buffer.from(JSON.stringify({ sub: account, email: `${account}@crm.example` })).toString("base64url");
    return { access_token: `token-${account}`, token_type: "Bearer", id_token: `e30.${claims}.` };
  };

  const accountOf = ({ headers }: IncomingMessage) => {
    const [scheme, value = ""] = (headers.authorization ?? "").split(" ");
    const match = scheme === "Basic" ? /^(.+):secret$/.exec(atob(value)) : /^token-(.+)/.exec(value);
    return match && !revoked.has(match[1]!) ? match[1] : undefined;
  };

  const answer = async (request: IncomingMessage, response: ServerResponse) => {
    const [url, body] = [new URL(request.url!, "http://127.0.0.1"), await text(request)];
    const json = (status: number, value: object) =>
      response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(value));
    if (url.pathname === "/authorize")
      return response.writeHead(200, { "Content-Type": "text/html" }).end(loginPage(url));
    if (url.pathname === "/token") {
      const granted = grant(new URLSearchParams(body));
      return json(granted ? 200 : 400, granted ?? { error: "invalid_grant" });
    }
    const account = accountOf(request);
    if (!account) return json(401, {});
    if (request.method === "POST") writers.push(account);
    return json(200, { owner: account });
  };
  return { ...(await serve((request, response) => void answer(request, response))), revoked, writers };
}
