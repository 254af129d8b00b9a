// Metrics that authors define. They belong to the process, so every engine in it serves them.
import { z } from 'zod';
import { describeIssues, SetupError } from '../model/resource/errors.ts';
import type * as Library from './metrics-library.ts';

export interface MetricOptions<Label extends string> {
  /** As Prometheus shows it, such as `backups_total`. */
  name: string;
  help: string;
  /** The names of its labels. Each use must give all of them. */
  labels?: readonly Label[];
}

type Labels = Record<string, string | number>;
/** The argument with the labels, which a metric without labels does not take. */
type LabelArgument<Label extends string> = [Label] extends [never] ? [] : [labels: Record<Label, string | number>];

export interface Counter<Label extends string = never> {
  /** `amount` is not negative. Adding 0 at the start makes a series appear, so that `rate()` sees its first increase. */
  add(this: void, amount: number, ...labels: LabelArgument<Label>): void;
}

export interface Gauge<Label extends string = never> {
  set(this: void, value: number, ...labels: LabelArgument<Label>): void;
  /** Ends a series, until it is set again. */
  remove(this: void, ...labels: LabelArgument<Label>): void;
}

export interface Histogram<Label extends string = never> {
  observe(this: void, value: number, ...labels: LabelArgument<Label>): void;
}

export const SECONDS_BUCKETS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1000];
/** The library is loaded at the first scrape or after this many uses, so that no start waits for it. */
export const MAX_EARLY_USES = 1000;

const WORD = /^(?!__)[a-zA-Z_]\w*$/;
const ENGINE_PREFIX = /^(evenkeel|controller_runtime|workqueue|rest_client|process|nodejs)_/;
const word = z.string().regex(WORD, 'use letters, digits and underscores, and start with a letter');

const optionsSchema = z.strictObject({
  name: word.refine((name) => !ENGINE_PREFIX.test(name), "its first word is kept for the engine's own metrics"),
  help: z.string().min(1),
  labels: z
    .array(word.refine((label) => label !== 'le', 'Prometheus keeps "le" for the buckets of histograms'))
    .refine((labels) => new Set(labels).size === labels.length, 'a label is named twice')
    .default([]),
});
const histogramSchema = optionsSchema.extend({
  buckets: z
    .array(z.number())
    .min(1)
    .refine((bounds) => bounds.every((bound, at) => at === 0 || bound > bounds[at - 1]!), 'each must exceed the last')
    .default(SECONDS_BUCKETS),
});

type Loaded = { library: typeof Library; registry: Library.Registry };
type Configuration = { name: string; help: string; labelNames: string[]; registers: Library.Registry[] };

const seriesNames = new Set<string>();
const early: ((loaded: Loaded) => void)[] = [];
let loading: Promise<Loaded> | undefined;
let loaded: Loaded | undefined;

/** What authors have measured in this process. @internal */
export async function authorsRegistry(): Promise<Library.Registry> {
  loading ??= import('./metrics-library.ts').then((library) => {
    loaded = { library, registry: new library.Registry() };
    for (const use of early.splice(0)) use(loaded);
    return loaded;
  });
  return (await loading).registry;
}

/** A number that only rises, such as a count of failovers. */
export function defineCounter<const Label extends string = never>(options: MetricOptions<Label>): Counter<Label> {
  const use = define(checked(optionsSchema, options), ({ Counter }, configuration) => new Counter(configuration));
  return {
    add(amount, ...[labels]) {
      if (amount < 0) throw new RangeError(`Metric ${options.name} is a counter, which cannot fall.`);
      use(amount, labels, (counter, series) => counter.inc(series, amount));
    },
  };
}

/** A number that rises and falls, such as the size of a pool. */
export function defineGauge<const Label extends string = never>(options: MetricOptions<Label>): Gauge<Label> {
  const use = define(checked(optionsSchema, options), ({ Gauge }, configuration) => new Gauge(configuration));
  return {
    set: (value, ...[labels]) => use(value, labels, (gauge, series) => gauge.set(series, value)),
    remove: (...[labels]) => use(0, labels, (gauge, series) => gauge.remove(series)),
  };
}

/** Counts values by size. `buckets` are the upper bounds, and by default suit seconds, from 0.001 to 1000. */
export function defineHistogram<const Label extends string = never>(
  options: MetricOptions<Label> & { buckets?: readonly number[] },
): Histogram<Label> {
  const { buckets, ...rest } = checked(histogramSchema, options);
  const use = define(rest, ({ Histogram }, given) => new Histogram({ ...given, buckets }), [
    '_bucket',
    '_sum',
    '_count',
  ]);
  return { observe: (value, ...[labels]) => use(value, labels, (metric, series) => metric.observe(series, value)) };
}

function checked<Schema extends z.ZodType>(schema: Schema, options: { name: string }): z.output<Schema> {
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  throw new SetupError(`Metric ${options?.name ?? 'definition'}: ${describeIssues(parsed.error)}.`);
}

/**
 * Returns the way to use a metric. A use may have to wait for the library, so it is checked here, where a mistake is
 * thrown at its author. The metric is made at its first use, or every gateway would report it as zero.
 */
function define<Metric>(
  { name, help, labels: labelNames }: z.output<typeof optionsSchema>,
  make: (library: typeof Library, configuration: Configuration) => Metric,
  suffixes: readonly string[] = [],
): (value: number, labels: Labels | undefined, use: (metric: Metric, labels: Labels) => void) => void {
  const names = ['', ...suffixes].map((suffix) => name + suffix);
  const taken = names.find((one) => seriesNames.has(one));
  if (taken) throw new SetupError(`Metric ${taken} is defined twice. Define it once, at the top of a module.`);
  for (const one of names) seriesNames.add(one);

  let metric: Metric | undefined;
  return (value, labels = {}, use) => {
    if (!Number.isFinite(value)) throw new RangeError(`Metric ${name} was given a value that is no finite number.`);
    if (Object.keys(labels).length !== labelNames.length || labelNames.some((label) => labels[label] === undefined))
      throw new TypeError(`Metric ${name} takes exactly these labels: ${labelNames.join(', ') || 'none'}.`);
    const series = Object.fromEntries(labelNames.map((label) => [label, String(labels[label])]));
    const apply = ({ library, registry }: Loaded): void =>
      use((metric ??= make(library, { name, help, labelNames, registers: [registry] })), series);
    if (loaded) apply(loaded);
    else if (early.push(apply) === MAX_EARLY_USES) void authorsRegistry();
  };
}
