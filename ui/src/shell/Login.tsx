import { useEffect, useState, type ReactNode } from "react";
import { Redirect, useLocation, useSearchParams } from "wouter";
import { useLocationProperty } from "wouter/use-browser-location";
import { base, query, send } from "../api/client";
import { minPasswordLength, type Session } from "../api/session";
import { ErrorNotice, Notice, Spinner } from "../components/feedback";
import { Field, Form, Submit } from "../components/forms";
import { t } from "../i18n";

/** Everything before a login: the password form, a one-time link, and the first admin. */
export function Login({ session }: { session: Session }) {
  const [path] = useLocation();
  const hash = useLocationProperty(() => location.hash.slice(1));
  const token = path === "/login" ? hash : "";
  if (session.setup && token.startsWith("werk_setup_"))
    return <FirstAdmin onSubmit={(account) => enter("/session/link", { token, ...account })} />;
  if (token) return <OneTimeLink key={token} token={token} session={session} />;
  if (session.user) return <Redirect to="/" replace />;
  return <Password session={session} onSubmit={(login) => enter("/session", login)} />;
}

/** Logs in and loads the page anew, so that nothing of an earlier user's stays in memory. */
async function enter(route: string, body: object): Promise<void> {
  await send("POST", route, body);
  if (location.pathname === "/login") location.replace("/");
  else location.reload();
}

function Frame({ title, text, children }: { title: string; text?: string; children?: ReactNode }) {
  return (
    <main className="login">
      <title>{`${title} · werk`}</title>
      <div className="card stack">
        <img src="/icon.svg" alt="werk" />
        <div>
          <h1>{title}</h1>
          {text && <p className="muted">{text}</p>}
        </div>
        {children}
      </div>
    </main>
  );
}

type OnSubmit = (fields: Record<string, string>) => Promise<void>;

function Password({ session, onSubmit }: { session: Session; onSubmit: OnSubmit }) {
  const refused = useSearchParams()[0].get("error");
  return (
    <Frame title={t.login.title} text={session.project.name}>
      {session.setup && <Notice tone="info">{t.login.noAdmin}</Notice>}
      {refused && (
        <Notice tone="danger">{refused === "no_account" ? t.login.noAccount : t.login.providerFailed}</Notice>
      )}
      <Form onSubmit={onSubmit}>
        <Field label={t.account.email}>
          <input name="email" type="email" autoComplete="username" required autoFocus />
        </Field>
        <Field label={t.account.password}>
          <input name="password" type="password" autoComplete="current-password" required />
        </Field>
        <Submit>{t.login.submit}</Submit>
      </Form>
      {session.oidc && (
        <a className="button" href={`${base}/session/oidc${query({ next: location.pathname })}`}>
          {t.login.withProvider(session.oidc.name)}
        </a>
      )}
      <p className="muted small">{t.login.forgot}</p>
    </Frame>
  );
}

function FirstAdmin({ onSubmit }: { onSubmit: OnSubmit }) {
  return (
    <Frame title={t.login.welcome} text={t.login.firstAdmin}>
      <Form onSubmit={onSubmit}>
        <Field label={t.account.name}>
          <input name="name" autoComplete="name" required autoFocus />
        </Field>
        <Field label={t.account.email}>
          <input name="email" type="email" autoComplete="username" required />
        </Field>
        <Field label={t.account.password} hint={t.account.passwordRule(minPasswordLength)}>
          <input name="password" type="password" autoComplete="new-password" minLength={minPasswordLength} required />
        </Field>
        <Submit>{t.login.createAdmin}</Submit>
      </Form>
    </Frame>
  );
}

// A link works once, and React may run an effect twice.
const redeemed = new Set<string>();

function OneTimeLink({ token, session }: { token: string; session: Session }) {
  const [error, setError] = useState<Error>();
  // An admin who tries out an invitation would use it up, and go on working as the invited person.
  const [agreed, setAgreed] = useState(!session.user);
  useEffect(() => {
    if (!agreed || redeemed.has(token)) return;
    redeemed.add(token);
    enter("/session/link", { token }).catch(setError);
  }, [agreed, token]);
  if (!agreed) {
    return (
      <Frame title={t.login.switchTitle} text={t.login.switchText(session.user?.email ?? "")}>
        <a className="button primary" href="/">
          {t.login.stay}
        </a>
        <button type="button" className="button" onClick={() => setAgreed(true)}>
          {t.login.switchAccount}
        </button>
      </Frame>
    );
  }
  return (
    <Frame title={t.login.title} text={session.project.name}>
      {error ? <ErrorNotice error={error} /> : <Spinner label={t.loading} />}
      {error && (
        <a className="button" href="/">
          {t.login.goOn}
        </a>
      )}
    </Frame>
  );
}
