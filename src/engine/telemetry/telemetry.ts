import type { Controller } from '../../model/controller/controller.ts';
import type { Environment } from '../../model/controller/settings.ts';
import type { RequestListener } from '../../kube/api-request.ts';
import { ActivityWriter } from '../../queue/activity.ts';
import type { WorkItem } from '../../queue/consumer.ts';
import type { WorkQueue } from '../../queue/work-queue.ts';
import type { RunEnd } from '../../queue/records.ts';
import { MAX_EARLY_USES } from '../../toolkit/metrics.ts';
import type { Metrics, MetricSources } from './metrics.ts';
import type { Traces } from './traces.ts';

/** Traces are on once the standard variables say where to send them. */
export async function tracesFor(env: Environment, role: string): Promise<Traces | undefined> {
  const named = env.OTEL_TRACES_EXPORTER || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  if (!named || named === 'none' || env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return undefined;
  return new (await import('./traces.ts')).Traces(role);
}

/** Everything that one engine records about its own work: metrics, the dashboard's charts, and traces if they are on. */
export class Telemetry {
  readonly traces: Traces | undefined;
  readonly #underWay = new Set<{ controller: string; startedAt: number }>();
  readonly #activity = new Map<WorkQueue, ActivityWriter>();
  readonly #early: ((metrics: Metrics) => void)[] = [];
  readonly #sources = Promise.withResolvers<Omit<MetricSources, 'underWay'>>();
  #loading: Promise<Metrics> | undefined;
  #metrics: Metrics | undefined;

  constructor(traces: Traces | undefined) {
    this.traces = traces;
  }

  /** Names the parts whose state the metrics show. They are made after this, as they report to it. */
  measure(sources: Omit<MetricSources, 'underWay'>): void {
    this.#sources.resolve(sources);
  }

  readonly requested: RequestListener = (request) => {
    this.traces?.requested(request);
    this.record((metrics) => metrics.requested(request));
  };

  readonly aroundRun = async (
    { controller, queue }: { controller: Controller; queue: WorkQueue },
    item: WorkItem,
    run: () => Promise<RunEnd>,
  ): Promise<RunEnd> => {
    const entry = { controller: controller.name, startedAt: performance.now() };
    this.#underWay.add(entry);
    const end = await (this.traces?.run(controller, item, run) ?? run());
    this.#underWay.delete(entry);
    const seconds = (performance.now() - entry.startedAt) / 1000;
    const { record, timerMs, hold, summary } = end;
    if (!this.#activity.has(queue)) this.#activity.set(queue, new ActivityWriter(queue));
    this.#activity.get(queue)!.add(record);
    this.record((metrics) => metrics.ran(controller.name, record, seconds, timerMs !== undefined));
    if (hold) this.record((metrics) => metrics.contested(controller.name, summary.fight!));
    return end;
  };

  record(observe: (metrics: Metrics) => void): void {
    if (this.#metrics) observe(this.#metrics);
    else if (this.#early.push(observe) === MAX_EARLY_USES) void this.metrics();
  }

  metrics(): Promise<Metrics> {
    return (this.#loading ??= Promise.all([import('./metrics.ts'), this.#sources.promise]).then(
      ([{ Metrics }, sources]) => {
        const metrics = (this.#metrics = new Metrics({ ...sources, underWay: this.#underWay }));
        for (const observe of this.#early.splice(0)) observe(metrics);
        return metrics;
      },
    ));
  }

  async stop(): Promise<void> {
    await this.traces?.stop();
  }
}
