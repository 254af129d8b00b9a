import { readFileSync } from 'node:fs';
import { packagePath } from '../../src/package-files.ts';

const FENCED = /^```(\w*)\n(.*?)^```$/gms;

export const read = (path: string) => readFileSync(packagePath(path), 'utf8');

export const proseOf = (page: string) => read(page).replaceAll(FENCED, '');

export function blocksOf(page: string, language: string): string[] {
  return [...read(page).matchAll(FENCED)].filter((block) => block[1] === language).map((block) => block[2]!);
}

/** A page's TypeScript, by file name. A block can give its own in a first line such as `// src/site.ts`. */
export function modulesOf(page: string): Record<string, string> {
  return Object.fromEntries(
    blocksOf(page, 'ts').map((code, index) => [/^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? `block-${index + 1}.ts`, code]),
  );
}
