export const TOKEN = 'may-act';
export const READ_TOKEN = 'may-look';
export const tokens = { EVENKEEL_TOKEN: `${TOKEN}\n`, EVENKEEL_READ_TOKEN: READ_TOKEN };
export const anyPort = { host: '127.0.0.1', port: 0 };

export function clientOf(url: string) {
  const send = (method: string, path: string, token: string | null = TOKEN) =>
    fetch(url + path, { method, headers: token === null ? {} : { authorization: `Bearer ${token}` } });
  const json = async (method: string, path: string): Promise<any> => {
    const reply = await send(method, `/api${path}`);
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${await reply.text()}`);
    return reply.json();
  };
  return {
    url,
    send,
    get: (path: string) => json('GET', path),
    post: (path: string) => json('POST', path),
    /** The overview's lines in red. */
    errors: async (): Promise<string[]> =>
      (await json('GET', '/overview')).problems
        .filter(({ severity }) => severity === 'error')
        .map(({ message }) => message),
    metrics: async () => (await fetch(`${url}/metrics`)).text(),
    /** The value of one series, written as it is printed. */
    async metric(series: string) {
      const line = (await this.metrics()).split('\n').find((text) => text.startsWith(`${series} `));
      return line === undefined ? undefined : Number(line.slice(series.length));
    },
  };
}
