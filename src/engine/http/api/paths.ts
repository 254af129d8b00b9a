/** By segments and not by length, as a client may escape any character of the prefix. */
export function withoutPrefix(url: string, prefix: string): string {
  return url.replace(new RegExp(`^(/+[^/?]+){${prefix.split('/').filter(Boolean).length}}`), '');
}

/** The relative address of the dashboard, from a page that is this far below one of its folders. */
export function wayUp(below: string): string {
  return '../'.repeat(below.split('?')[0]!.split('/').length - 1) || './';
}
