import * as json from '../../model/resource/json.ts';

/** An object and its old self, each of up to the 3 MiB that the API server takes, and room for the rest. */
export const MAX_BODY_BYTES = 7 * 1024 * 1024;

/** Answered with its status code and message. */
export class BadRequest extends Error {
  readonly statusCode: number;

  constructor(message: string, statusCode = 400) {
    super(message);
    this.statusCode = statusCode;
  }
}

/** Keys such as `__proto__` are legal in Kubernetes objects. They stay plain keys, as nothing here merges a body. */
export function parseJson(body: Buffer): unknown {
  try {
    return json.parseJson(body.toString());
  } catch {
    // The parser's own message quotes the body, which may be a Secret.
    throw new BadRequest('The body is not valid JSON');
  }
}
