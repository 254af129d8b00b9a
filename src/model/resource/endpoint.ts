/** Where the API server finds the gateways: at `https://HOST:PORT`, or behind port 443 of a Service. */
export type Endpoint = { url: string } | { service: { namespace: string; name: string } };

export function clientConfigOf(
  endpoint: Endpoint,
  path: string,
): { url?: string; service?: { namespace: string; name: string; port: number; path: string } } {
  return 'url' in endpoint ? { url: `${endpoint.url}${path}` } : { service: { ...endpoint.service, port: 443, path } };
}
