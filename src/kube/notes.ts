import { LRUCache } from 'lru-cache';

/** What one engine has learnt from its API server, and so need not send or say again. Losing a note only repeats work. */
export class Notes {
  /** By kind and form of reply, how many objects fill a page. */
  readonly pageSizes = new Map<string, number>();
  /** The Events that are stored. The API server keeps one for an hour. */
  readonly events = new LRUCache<string, true>({ max: 5000, ttl: 60 * 60 * 1000 });
  /** The sets of status fields that the API server has stored whole. */
  readonly statusFields = new LRUCache<string, true>({ max: 1000 });
  readonly #said = new LRUCache<string, true>({ max: 1000 });

  /** True the first time that it is asked about a text. */
  isNews(text: string): boolean {
    if (this.#said.get(text)) return false;
    this.#said.set(text, true);
    return true;
  }
}
