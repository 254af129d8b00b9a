import { setFlagsFromString } from 'node:v8';

/**
 * Stops V8 from sizing its heap by the machine's memory, which doubles a busy process for no gain in speed. Call it
 * once the code is loaded: changing a flag voids Node's cached code. Flags given to Node itself win.
 */
export function keepHeapSmall(): void {
  if (/semi.space|heap.growing/.test(`${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`)) return;
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
}
