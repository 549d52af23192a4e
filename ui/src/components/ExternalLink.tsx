import type { ReactNode } from "react";

const protocols = ["https:", "http:", "mailto:", "tel:"];

/** A link from a model, a tool or a document. An address that is not a plain web or mail address stays text. */
export function ExternalLink({ href, className, children }: { href: string; className?: string; children: ReactNode }) {
  if (!URL.canParse(href) || !protocols.includes(new URL(href).protocol)) return <>{children}</>;
  return (
    <a href={href} title={href} className={className} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
