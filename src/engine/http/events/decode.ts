import type { IncomingHttpHeaders } from 'node:http';
import { unescape } from 'node:querystring';
import { z } from 'zod';
import type { PushedEvent } from '../../../model/controller/pushed-events.ts';
import { describeIssues } from '../../../model/resource/errors.ts';
import { BadRequest, parseJson } from '../json-body.ts';

/** The type that raw watch events are given, with their own in lower case after it. */
export const WATCH_TYPE = 'dev.evenkeel.watch.';
const MAX_BATCH = 1000;

const attribute = z.string().min(1);
const cloudEvent = z.looseObject({
  specversion: z.enum(['1.0', '0.3']),
  id: attribute,
  source: attribute,
  type: attribute,
  subject: z.string().nullish(),
  datacontenttype: z.string().nullish(),
  data_base64: z.base64().nullish(),
});

const watchEvent = z.object({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR']),
  object: z.looseObject({}),
});

/** The events in one request, in any mode of the CloudEvents HTTP binding, or as the API server's watches give them. */
export function eventsIn(headers: IncomingHttpHeaders, body: Buffer): PushedEvent[] {
  const type = mediaTypeOf(headers['content-type']);
  if (type === 'application/cloudevents+json') return [structured(parseJson(body))];
  if (type === 'application/cloudevents-batch+json') return batch(parseJson(body)).map(structured);
  if (Object.keys(headers).some((name) => name.startsWith('ce-'))) return [binary(headers, body)];
  if (type === 'application/json') return batch([parseJson(body)].flat()).map(watched);
  throw new BadRequest(
    'Send application/cloudevents+json, application/cloudevents-batch+json, ce- headers, or a watch event as application/json',
    415,
  );
}

/** Throws a 400 that names the field. */
export function checked<Output>(schema: z.ZodType<Output>, value: unknown, what: string): Output {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new BadRequest(`This is not ${what}. ${describeIssues(parsed.error)}`);
}

function batch(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new BadRequest('A batch is a JSON array');
  if (value.length > MAX_BATCH) throw new BadRequest(`A batch holds at most ${MAX_BATCH} events`, 413);
  return value;
}

function structured(value: unknown): PushedEvent {
  const { data_base64: encoded, subject, ...event } = checked(cloudEvent, value, 'a CloudEvent');
  const data = encoded ? dataOf(Buffer.from(encoded, 'base64'), event.datacontenttype) : event.data;
  return { ...event, subject: subject ?? undefined, data };
}

function binary(headers: IncomingHttpHeaders, body: Buffer): PushedEvent {
  const attributes = Object.entries(headers)
    .filter(([name]) => name.startsWith('ce-'))
    .map(([name, value]) => [name.slice('ce-'.length), unescape(String(value))]);
  const datacontenttype = headers['content-type'];
  return structured({ ...Object.fromEntries(attributes), datacontenttype, data: dataOf(body, datacontenttype) });
}

function watched(value: unknown): PushedEvent {
  const { type, object } = checked(
    watchEvent,
    value,
    'a watch event, and it has no CloudEvents headers or content type',
  );
  return { id: '', source: '', type: WATCH_TYPE + type.toLowerCase(), data: object };
}

function dataOf(bytes: Buffer, contentType: string | null | undefined): unknown {
  if (bytes.length === 0) return undefined;
  const type = mediaTypeOf(contentType);
  if (/[/+]json$/.test(type)) return parseJson(bytes);
  return type.startsWith('text/') ? bytes.toString() : bytes;
}

function mediaTypeOf(contentType: string | null | undefined): string {
  return contentType?.split(';')[0]!.trim().toLowerCase() ?? '';
}
