// The licences of the libraries that the build bundles, which ask for their notices to go with their code.
/// <reference types="node" />
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * @param {string} folder
 * @returns {string}
 */
function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /licen[cs]e|notice|copying/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Error(`${name} is bundled, and states no licence.`);
  const stated = `Its package has no licence file.${author ? ` Its author is ${author.name ?? author}.` : ''}`;
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...(texts.length > 0 ? texts : [stated])].join('\n\n');
}

/**
 * @param {string[]} folders
 * @returns {string}
 */
export function noticesFor(folders) {
  const notices = [...new Set(folders.map(noticeOf))].toSorted();
  return `${['The files in this folder contain code from these libraries.', ...notices].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}
