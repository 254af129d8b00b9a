// Kubernetes' remote command protocol over a WebSocket. The first byte of each message names its stream.
import { type Dispatcher, WebSocket } from 'undici';
import type { ExecOptions, ExecResult } from '../model/controller/calls.ts';
import { Pod } from '../model/resource/builtin.ts';
import { toMilliseconds } from '../model/resource/duration.ts';
import { ApiError, ReconcileError } from '../model/resource/errors.ts';
import { refOf } from '../model/resource/kind.ts';
import type { ObjectName } from '../model/resource/object.ts';
import type { KubeClient } from './client.ts';
import type { Exchanged } from './exchange.ts';
import { ANY_REPLY, MAX_OUTPUT_BYTES, tooMuchOutput } from './subresources.ts';

export const STREAMS = { stdin: 0, stdout: 1, stderr: 2, status: 3, close: 255 } as const;

/** Only version 5 can close stdin. The API server must translate it, whereas it passes version 4 on to the kubelet. */
const PROTOCOLS = { withStdin: 'v5.channel.k8s.io', without: 'v4.channel.k8s.io' };
const STDIN_CHUNK_BYTES = 32 * 1024;
/** A timer that is longer fires at once. No run lasts so long. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

interface CommandStatus {
  status: 'Success' | 'Failure';
  message?: string;
  details?: { causes?: { reason: string; message: string }[] };
}

/** No error quotes the command's arguments or its output. */
export async function exec(
  kube: KubeClient,
  pod: ObjectName,
  command: readonly string[],
  { container, stdin, timeout, maxBytes = MAX_OUTPUT_BYTES }: ExecOptions,
): Promise<ExecResult> {
  const received = new Map<number, Buffer[]>([STREAMS.stdout, STREAMS.stderr, STREAMS.status].map((id) => [id, []]));
  let bytes = 0;
  const receive = (message: Buffer): void => {
    bytes += message.length - 1;
    // The status, which is small and comes last, has room of its own.
    if (bytes > maxBytes + (message[0] === STREAMS.status ? MAX_OUTPUT_BYTES : 0)) throw tooMuchOutput(pod, maxBytes);
    received.get(message[0]!)?.push(message.subarray(1));
  };
  const overdue = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  if (timeout !== undefined) {
    const ms = Math.min(toMilliseconds(timeout, 'The timeout of exec'), MAX_TIMEOUT_MS);
    const what = `did not end within ${ms} ms, and may still be running`;
    timer = setTimeout(() => overdue.abort(execFailed(pod, command, what)), ms);
  }
  try {
    await kube.send(Pod, pod, {
      verb: 'exec in',
      method: 'GET',
      subresource: 'exec',
      headers: ANY_REPLY,
      query: { container, command, stdin: stdin !== undefined, stdout: true, stderr: true },
      upgrade(dispatcher, options, guard) {
        const signal = guard ? AbortSignal.any([guard.signal, overdue.signal]) : overdue.signal;
        return converse(dispatcher, options, signal, stdin, receive);
      },
    });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // It is made anew, since its stack has the message too.
    const { status, reason, field, object, message } = error;
    throw new ApiError({ status, reason, field, object, message: withoutArguments(message, command) });
  } finally {
    clearTimeout(timer);
  }

  const textOf = (stream: number): string => Buffer.concat(received.get(stream)!).toString();
  const ending = textOf(STREAMS.status);
  if (!ending) throw execFailed(pod, command, 'was cut off, and may or may not have finished');
  const { status, message = '', details } = JSON.parse(ending) as CommandStatus;
  const exitCode = status === 'Success' ? 0 : details?.causes?.find(({ reason }) => reason === 'ExitCode')?.message;
  if (exitCode === undefined) throw execFailed(pod, command, `could not be run: ${withoutArguments(message, command)}`);
  return { stdout: textOf(STREAMS.stdout), stderr: textOf(STREAMS.stderr), exitCode: Number(exitCode) };
}

export function execFailed(pod: ObjectName, [program]: readonly string[], what: string): ReconcileError {
  const object = refOf(Pod, pod);
  return new ReconcileError({ reason: 'ExecFailed', message: `${program} in ${object} ${what}`, object });
}

/** The API server quotes the URL at which it failed to reach the kubelet, and a container runtime may quote the command. */
function withoutArguments(message: string, command: readonly string[]): string {
  const text = message.replaceAll(/(?<=[?&]command=)[^\s"]*/g, '...');
  return command.length > 1 ? text.replaceAll(command.join(' '), () => `${command[0]} ...`) : text;
}

/** Ends when the server closes the socket. If the server refuses to open one, its reply is the result. */
async function converse(
  dispatcher: Dispatcher,
  { origin, path, headers }: Dispatcher.DispatchOptions,
  signal: AbortSignal,
  stdin: ExecOptions['stdin'],
  receive: (message: Buffer) => void,
): Promise<Exchanged> {
  signal.throwIfAborted();
  const { promise, resolve, reject } = Promise.withResolvers<Exchanged>();
  let connection: { destroy(): void } | undefined;
  const socket = new WebSocket(`${String(origin).replace(/^http/, 'ws')}${path}`, {
    protocols: stdin === undefined ? PROTOCOLS.without : PROTOCOLS.withStdin,
    headers: headers as Record<string, string>,
    dispatcher: dispatcher.compose((dispatch) => (options, handler) => {
      // A WebSocket hides why it was refused, so only an upgrade is passed on to it.
      let head: Omit<Exchanged, 'text'>;
      const body: Buffer[] = [];
      // It also joins the values of a repeated header, which would make one group of all that are impersonated.
      const repeated = { ...options, headers: { ...(options.headers as object), ...(headers as object) } };
      return dispatch(repeated, {
        onRequestStart: (controller, context) => handler.onRequestStart?.(controller, context),
        onRequestUpgrade(controller, statusCode, replyHeaders, upgraded) {
          connection = upgraded;
          handler.onRequestUpgrade?.(controller, statusCode, replyHeaders, upgraded);
        },
        onResponseStart: (_controller, statusCode, replyHeaders) => void (head = { statusCode, headers: replyHeaders }),
        onResponseData: (_controller, chunk) => void body.push(chunk),
        onResponseEnd: () => resolve({ ...head, text: Buffer.concat(body).toString() }),
        onResponseError: (_controller, error) => reject(error),
      });
    }),
  });
  socket.binaryType = 'arraybuffer';
  socket.addEventListener('open', () => {
    if (stdin === undefined) return;
    const input = Buffer.from(stdin);
    for (let at = 0; at < input.length; at += STDIN_CHUNK_BYTES)
      socket.send(Buffer.concat([Buffer.of(STREAMS.stdin), input.subarray(at, at + STDIN_CHUNK_BYTES)]));
    socket.send(Buffer.of(STREAMS.close, STREAMS.stdin));
  });
  socket.addEventListener('message', ({ data }) => {
    try {
      receive(Buffer.from(data as ArrayBuffer));
    } catch (error) {
      reject(error);
    }
  });
  socket.addEventListener('close', () => resolve({ statusCode: 200, headers: {}, text: '' }));
  const onAbort = (): void => reject(signal.reason);
  signal.addEventListener('abort', onAbort);
  try {
    return await promise;
  } finally {
    signal.removeEventListener('abort', onAbort);
    socket.close();
    // A server that is busy sending would not answer the closing handshake.
    connection?.destroy();
  }
}
