import { setFlagsFromString } from 'node:v8';

/**
 * Stops V8 from sizing its heap by the machine's memory, which adds 100 MiB to a busy process for little gain. Call it
 * once the code is loaded: changing a flag voids Node's cached code. Flags given to Node itself win.
 */
export function keepHeapSmall({ servesWebhooks }: { servesWebhooks: boolean }): void {
  if (/semi.space|heap.growing/.test(`${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`)) return;
  setFlagsFromString('--semi-space-growth-factor=1');
  // The buffers of large reviews count as growth, and with small steps half of their time would go to full collections.
  setFlagsFromString(`--heap-growing-percent=${servesWebhooks ? 100 : 30}`);
  // The only WebAssembly here parses HTTP heads. Optimising it costs more time and memory than it ever saves.
  setFlagsFromString('--no-wasm-dynamic-tiering --no-wasm-tier-up');
}
