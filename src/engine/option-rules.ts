// The defaults and limits that `createEngine` and the command line share.

export const DEFAULTS = {
  host: '127.0.0.1',
  redisPrefix: 'evenkeel',
  lease: '15s',
  shutdownGrace: '20s',
  logLevel: 'info',
  webhookPort: 9443,
} as const;

export const LEAST_LEASE_MS = 500;
export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface TextRule {
  test: (text: string) => boolean;
  remedy: string;
}

export function matching(pattern: string, remedy: string): TextRule {
  return { test: (text) => new RegExp(`^${pattern}$`).test(text), remedy };
}

const LABEL = '[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?';

export const NAMESPACE = matching(LABEL, 'A namespace is lower-case letters, digits and dashes.');
export const OBJECT_NAME = matching(
  `(?=.{1,253}$)${LABEL}(\\.${LABEL})*`,
  'A name is lower-case letters, digits, dots and dashes.',
);
export const SERVICE = matching(`${LABEL}/${LABEL}`, 'Write it as NAMESPACE/NAME.');
export const WEBHOOK_URL: TextRule = {
  test(text) {
    const url = URL.parse(text);
    return url?.protocol === 'https:' && url.href === `${url.origin}/`;
  },
  remedy: 'Write it as https://HOST:PORT, with no path.',
};

/** Whether the API server calls these webhooks from another machine. */
export function isRemote({ url, service }: { url?: string | undefined; service?: string | undefined }): boolean {
  return url ? !['127.0.0.1', 'localhost'].includes(new URL(url).hostname) : service !== undefined;
}
