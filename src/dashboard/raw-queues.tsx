import { Unplug } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { markSignedOut, request } from './api.ts';
import { Empty, Loading } from './parts/panels.tsx';

/** Fetches a pass for Bull Board and goes on to it. The gateway sends a visitor without one here, so no step may loop. */
export function RawQueues({ to }: { to: string }): ReactNode {
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    open(to).catch(({ message }: Error) => setProblem(message));
  }, [to]);
  return problem ? (
    <Empty icon={Unplug} title="The raw queues cannot be opened">
      {problem}
    </Empty>
  ) : (
    <Loading />
  );
}

async function open(to: string): Promise<void> {
  await request('GET', '/queues-pass');
  markSignedOut(false);
  const { ok } = await fetch('queues/');
  if (!ok) throw new Error("They need cookies, and a proxy that passes on the gateway's paths as they are.");
  location.replace(`queues/${to}`);
}
