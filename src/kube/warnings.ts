import type { Reply } from './transport.ts';

/** `299 - "text"`, as RFC 7234 has it. Kubernetes uses no other code, and a proxy may join several with commas. */
const WARNING = /\b299 \S+ "((?:[^"\\]|\\.)*)"/g;

/** The texts of a reply's `Warning` headers, such as those of deprecated APIs and of PodSecurity. */
export function warningsIn({ warning }: Reply['headers']): string[] {
  if (!warning) return [];
  return Array.from(String(warning).matchAll(WARNING), ([, text]) => text!.replaceAll(/\\(.)/g, '$1'));
}
