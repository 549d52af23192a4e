import { useEffect, useState } from "react";
import { useLocation } from "wouter";
import { Notice } from "../components/feedback";
import { t } from "../i18n";

/** What a provider has sent the browser back with. Success shows in the card or the list that it returns to. */
export function ConnectFailure() {
  const [path, navigate] = useLocation();
  const [arrived] = useState(() => ({ path, parameters: new URLSearchParams(location.search) }));
  const code = arrived.parameters.get("connect_error");
  const hasReturned = code !== null || arrived.parameters.has("connected");
  useEffect(() => {
    if (hasReturned) navigate(arrived.path, { replace: true }); // A reload must not say it again.
  }, [hasReturned, arrived, navigate]);
  if (code === null || path !== arrived.path) return null;
  const { failures } = t.connections;
  return (
    <div className="banner">
      <Notice tone="danger">{code === "denied" || code === "expired" ? failures[code] : failures.failed}</Notice>
    </div>
  );
}
