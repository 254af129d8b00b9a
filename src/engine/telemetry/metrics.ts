import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from '@prometheus-io/client';
import type { Controller } from '../../model/controller/controller.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { ApiRequest } from '../../kube/api-request.ts';
import type { RedisConnection } from '../../queue/connection.ts';
import type { Fight, RunRecord } from '../../queue/records.ts';
import { parseRef } from '../../model/resource/kind.ts';
import { authorsRegistry, SECONDS_BUCKETS } from '../../toolkit/metrics.ts';
import { gatewayMetrics } from './gateway-metrics.ts';

export interface MetricSources {
  redis: RedisConnection;
  gateway: Gateway | undefined;
  /** The controllers that this process runs as a worker. */
  worked: readonly Controller[];
  underWay: ReadonlySet<{ controller: string; startedAt: number }>;
}

const RESULTS = ['success', 'error', 'requeue', 'requeue_after'] as const;
/** The library's own, with names that Prometheus's linter refuses. */
const MISNAMED = [
  'nodejs_active_handles_total',
  'nodejs_active_requests_total',
  'nodejs_active_resources_total',
  'nodejs_eventloop_utilization_histogram',
  'nodejs_eventloop_utilization_summary',
];

/** How many values a label may take when others choose them. */
const MAX_LABEL_VALUES = 20;

/** Node's own figures describe the process, so its engines share them. */
let processRegistry: Registry | undefined;

/** These sample the event loop all the time, so they start at the first scrape. */
function processMetrics(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: 100, eventLoopUtilizationTimeout: 60_000 });
  for (const name of MISNAMED) register.removeSingleMetric(name);
  return register;
}

/** One engine's metrics. Names are controller-runtime's wherever they mean the same, and no label names an object. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #sources: MetricSources;
  readonly #contestedFields = new Set<string>();
  readonly #contestedManagers = new Set<string>();
  readonly #byController = ['controller'];
  readonly #byQueue = ['controller', 'name'];

  readonly #runs = this.#counter('controller_runtime_reconcile_total', 'Runs, by result.', ['controller', 'result']);
  readonly #errors = this.#counter('controller_runtime_reconcile_errors_total', 'Runs that failed.');
  readonly #terminal = this.#counter(
    'controller_runtime_terminal_reconcile_errors_total',
    'Runs that failed and are not retried.',
  );
  readonly #timeouts = this.#counter('controller_runtime_reconcile_timeouts_total', 'Runs that timed out.');
  readonly #runTime = this.#histogram('controller_runtime_reconcile_time_seconds', 'How long runs took.');
  readonly #active = this.#gauge('controller_runtime_active_workers', 'Runs under way in this process.');
  readonly #limit = this.#gauge('controller_runtime_max_concurrent_reconciles', 'The limit on runs in this process.');
  readonly #adds = this.#counter('workqueue_adds_total', 'Merged requests taken from the queue.', this.#byQueue);
  readonly #retries = this.#counter('workqueue_retries_total', 'Runs that put their object back.', this.#byQueue);
  readonly #waitTime = this.#histogram('workqueue_queue_duration_seconds', 'How long runs waited.', this.#byQueue);
  readonly #workTime = this.#histogram('workqueue_work_duration_seconds', 'How long runs took.', this.#byQueue);
  readonly #longest = this.#gauge(
    'workqueue_longest_running_processor_seconds',
    'The age of the oldest run under way.',
    this.#byQueue,
  );
  readonly #unfinished = this.#gauge(
    'workqueue_unfinished_work_seconds',
    'The summed ages of the runs under way.',
    this.#byQueue,
  );
  readonly #causes = this.#counter('evenkeel_run_causes_total', 'Runs, by why they ran.', ['controller', 'cause']);
  readonly #contests = this.#counter(
    'evenkeel_contested_writes_total',
    'Writes that somebody keeps undoing, after which the object backed off.',
    ['controller', 'kind', 'field', 'manager'],
  );
  readonly #requests = this.#counter('rest_client_requests_total', 'Requests to the API server.', [
    'code',
    'host',
    'method',
  ]);
  readonly #reviews = this.#counter('controller_runtime_webhook_requests_total', 'Admission reviews.', [
    'webhook',
    'code',
  ]);
  readonly #reviewTime = this.#histogram('controller_runtime_webhook_latency_seconds', 'How long reviews took.', [
    'webhook',
  ]);
  readonly #redisUp = this.#gauge('evenkeel_redis_up', '1 while this process can use Redis.', []);

  constructor(sources: MetricSources) {
    this.#sources = sources;
    // A series that first appears above zero hides that first increase from rate().
    for (const { name: controller, concurrency } of sources.worked) {
      for (const result of RESULTS) this.#runs.inc({ controller, result }, 0);
      for (const counter of [this.#errors, this.#terminal, this.#timeouts]) counter.inc({ controller }, 0);
      for (const counter of [this.#adds, this.#retries]) counter.inc({ controller, name: controller }, 0);
      this.#limit.set({ controller }, concurrency);
    }
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  ran(controller: string, record: RunRecord, seconds: number, hasTimer: boolean): void {
    const result = resultOf(record, hasTimer);
    const queue = { controller, name: controller };
    this.#runs.inc({ controller, result });
    this.#runTime.observe({ controller }, seconds);
    this.#adds.inc(queue);
    this.#waitTime.observe(queue, record.waitedMs / 1000);
    this.#workTime.observe(queue, seconds);
    if (hasTimer || result === 'requeue') this.#retries.inc(queue);
    if (result === 'error') this.#errors.inc({ controller });
    if (record.result === 'stalled') this.#terminal.inc({ controller });
    if (result === 'error' && record.reason === 'Timeout') this.#timeouts.inc({ controller });
    for (const cause of new Set(record.causes.map(({ type }) => type))) this.#causes.inc({ controller, cause });
  }

  contested(controller: string, { ref, field = '', manager = '' }: Fight): void {
    this.#contests.inc({
      controller,
      kind: parseRef(ref).kindId,
      // Any step below the first may be the key of a map, which can name an object.
      field: bounded(this.#contestedFields, field.split(/[.[]/)[0]!),
      // The manager of a shared object's fields ends in a hash of its owner, and would give a series for each.
      manager: bounded(this.#contestedManagers, manager.split('/')[0]!),
    });
  }

  requested({ status, server, method }: ApiRequest): void {
    this.#requests.inc({ code: status ?? '<error>', host: server.host, method });
  }

  reviewed(webhook: string, code: number, seconds: number): void {
    this.#reviews.inc({ webhook, code });
    this.#reviewTime.observe({ webhook }, seconds);
  }

  async text(): Promise<string> {
    const { redis, gateway, worked, underWay } = this.#sources;
    for (const { name: controller } of worked) {
      const runs = [...underWay].filter((run) => run.controller === controller);
      const ages = runs.map(({ startedAt }) => (performance.now() - startedAt) / 1000);
      this.#active.set({ controller }, ages.length);
      this.#longest.set({ controller, name: controller }, ages[0] ?? 0);
      this.#unfinished.set(
        { controller, name: controller },
        ages.reduce((sum, age) => sum + age, 0),
      );
    }
    this.#redisUp.set(redis.problem ? 0 : 1);
    processRegistry ??= processMetrics();
    return Registry.merge([
      this.#registry,
      processRegistry,
      await authorsRegistry(),
      ...(gateway ? [await gatewayMetrics(gateway)] : []),
    ]).metrics();
  }

  #counter(name: string, help: string, labelNames = this.#byController): Counter<string> {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, labelNames = this.#byController): Gauge<string> {
    return new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }

  #histogram(name: string, help: string, labelNames = this.#byController): Histogram<string> {
    return new Histogram({ name, help, labelNames, buckets: SECONDS_BUCKETS, registers: [this.#registry] });
  }
}

/** The first values keep their names, and the later ones share a series. */
function bounded(seen: Set<string>, value: string): string {
  if (seen.size < MAX_LABEL_VALUES) seen.add(value);
  return seen.has(value) ? value : '<other>';
}

function resultOf({ result }: RunRecord, hasTimer: boolean): (typeof RESULTS)[number] {
  if (result === 'failed' || result === 'stalled') return 'error';
  if (result === 'conflict' || result === 'handedBack') return 'requeue';
  return hasTimer ? 'requeue_after' : 'success';
}
