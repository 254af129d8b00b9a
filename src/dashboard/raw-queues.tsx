import { useQuery } from '@tanstack/react-query';
import { Unplug } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { keepPass, replyOf, request, type RequestError } from './api.ts';
import { Empty, Loading } from './parts/panels.tsx';

/** Fetches a pass for Bull Board and goes on to it. The gateway sends a visitor back here if it cannot open, so no step may loop. */
export function RawQueues({ to }: { to: string }): ReactNode {
  const { data: problem, error } = useQuery({
    queryKey: ['raw queues'],
    queryFn: tryPass,
    refetchInterval: 1000,
    gcTime: 0,
  });
  useEffect(() => {
    if (problem === '') location.replace(`queues/${to}`);
  }, [problem, to]);
  return problem || error ? (
    <Empty icon={Unplug} title="The raw queues cannot be opened">
      {error?.message ?? problem} Trying again.
    </Empty>
  ) : (
    <Loading />
  );
}

/** Gives what stands in the way, or an empty text. */
async function tryPass(): Promise<string> {
  keepPass((await request<{ pass: string }>('GET', '/queues-pass')).pass);
  return replyOf('queues/').then(
    () => '',
    ({ status, message }: RequestError) =>
      status === 401 ? 'They need cookies, which this browser refuses.' : message,
  );
}
