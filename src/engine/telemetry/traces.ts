import { setTimeout } from 'node:timers/promises';
import {
  type Context,
  context,
  propagation,
  type ProxyTracerProvider,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Tracer,
} from '@opentelemetry/api';
import { NodeSDK } from '@opentelemetry/sdk-node';
import type { Controller } from '../../model/controller/controller.ts';
import type { ApiRequest } from '../../kube/api-request.ts';
import type { WorkItem } from '../../queue/consumer.ts';
import type { Cause, Change, RunEnd } from '../../queue/records.ts';

/** How long a stopping process waits for a collector to take the last spans. */
const FLUSH_MS = 3000;

/** OpenTelemetry has one SDK to a process, so the engines share it, and none shuts it down. */
let sdk: NodeSDK | undefined;

/** If the program has registered an SDK of its own, that one stays, and gets the spans. */
function startSdk(service: string): NodeSDK {
  const { OTEL_SERVICE_NAME, OTEL_RESOURCE_ATTRIBUTES = '' } = process.env;
  const named = OTEL_SERVICE_NAME || OTEL_RESOURCE_ATTRIBUTES.includes('service.name=');
  const started = new NodeSDK({ ...(!named && { serviceName: service }), metricReaders: [], logRecordProcessors: [] });
  started.start();
  return started;
}

/**
 * Follows a change from the gateway, through the queue, to each request of the run that it causes. Like Redis, spans
 * hold names and reasons, and no content. The SDK is the global one, so a handler's own spans join the run's.
 */
export class Traces {
  readonly #tracer: Tracer;

  constructor(service: string) {
    sdk ??= startSdk(service);
    this.#tracer = trace.getTracer('evenkeel');
  }

  /** Starts a trace, and returns the `traceparent` that travels with the change. */
  readonly change = (controller: Controller, { ref, version, by }: Change): string | undefined => {
    const span = this.#tracer.startSpan(`change ${ref.split('/')[0]}`, {
      kind: SpanKind.PRODUCER,
      root: true,
      attributes: {
        'evenkeel.controller': controller.name,
        'evenkeel.object': ref,
        'evenkeel.version': version,
        'evenkeel.by': by,
      },
    });
    span.end();
    const carrier: { traceparent?: string } = {};
    propagation.inject(trace.setSpan(ROOT_CONTEXT, span), carrier);
    return carrier.traceparent;
  };

  /** A run that serves several changes continues the trace of the earliest, and links to the others. */
  async run(controller: Controller, { key, causes }: WorkItem, run: () => Promise<RunEnd>): Promise<RunEnd> {
    const [first, ...others] = causes.filter((cause) => cause.trace).toSorted((a, b) => a.at! - b.at!);
    const parent = contextOf(first);
    const attributes = {
      'evenkeel.controller': controller.name,
      'evenkeel.object': `${controller.resource.id}/${key}`,
      'evenkeel.causes': causes.map(({ type }) => type),
    };
    if (first) this.#tracer.startSpan('queue', { startTime: new Date(first.at!), attributes }, parent).end();
    const links = others
      .flatMap((cause) => trace.getSpanContext(contextOf(cause)) ?? [])
      .map((to) => ({ context: to }));
    const options = { kind: SpanKind.CONSUMER, attributes, links };
    const span = this.#tracer.startSpan(`reconcile ${controller.name}`, options, parent);
    const end = await context.with(trace.setSpan(parent, span), run);
    const { result, reason, writeCount, error } = end.record;
    span.setAttributes({ 'evenkeel.result': result, 'evenkeel.reason': reason, 'evenkeel.writes': writeCount });
    if (error) span.setStatus({ code: SpanStatusCode.ERROR, message: reason }).setAttribute('error.type', reason!);
    if (span.isRecording()) end.record.traceId = span.spanContext().traceId;
    span.end();
    return end;
  }

  async stop(): Promise<void> {
    const provider = (trace.getTracerProvider() as ProxyTracerProvider).getDelegate() as {
      forceFlush?(): Promise<void>;
    };
    // A collector that is away loses spans, and must not turn a clean stop into a failure.
    await Promise.race([
      provider.forceFlush?.().catch(() => undefined),
      setTimeout(FLUSH_MS, undefined, { ref: false }),
    ]);
  }

  /** The query is left out, as a selector holds labels. */
  requested({ method, path, server, status, startedAt }: ApiRequest): void {
    if (!trace.getActiveSpan()?.isRecording()) return;
    const span = this.#tracer.startSpan(method, {
      kind: SpanKind.CLIENT,
      startTime: startedAt,
      attributes: {
        'http.request.method': method,
        'http.response.status_code': status,
        'server.address': server.hostname,
        'url.full': server.origin + path.split('?')[0],
      },
    });
    // A handler expects "absent" and "conflict" as answers.
    if (!status || (status >= 400 && status !== 404 && status !== 409)) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end();
  }
}

function contextOf(cause: Cause | undefined): Context {
  return propagation.extract(ROOT_CONTEXT, { traceparent: cause?.trace });
}
