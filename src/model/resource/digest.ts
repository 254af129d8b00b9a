import { hash } from 'node:crypto';

/** 72 bits of SHA-256: enough to tell versions of one thing apart, and short enough to keep for every object. */
export function digest(text: string | Uint8Array): string {
  return hash('sha256', text, 'base64url').slice(0, 12);
}
