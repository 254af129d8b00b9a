/** An answer that costs something to get. It is renewed only while somebody asks, and everybody shares the renewal. */
export class Recent<Value> {
  readonly #load: () => Promise<Value>;
  readonly #freshMs: () => number;
  #last: { value: Value; at: number } | undefined;
  #loading: Promise<Value> | undefined;

  constructor(load: () => Promise<Value>, freshMs: () => number, first?: Value) {
    this.#load = load;
    this.#freshMs = freshMs;
    if (first) this.#last = { value: first, at: performance.now() };
  }

  /** The last answer while the next is on its way. After a time in which nobody asked, it waits for the next. */
  async get(): Promise<Value> {
    const overdueMs = performance.now() - (this.#last?.at ?? -Infinity) - this.#freshMs();
    if (overdueMs > GRACE_MS) return this.renew();
    // A caller that has to wait hears of the failure.
    if (overdueMs > 0) this.renew().catch(() => undefined);
    return this.#last!.value;
  }

  renew(): Promise<Value> {
    return (this.#loading ??= this.#load()
      .then((value) => {
        this.#last = { value, at: performance.now() };
        return value;
      })
      .finally(() => (this.#loading = undefined)));
  }
}

const GRACE_MS = 3000;
